#!/bin/bash
compute-sanitizer --error-exitcode 1 --tool memcheck "$1/unit-tests"
compute-sanitizer --error-exitcode 1 --tool racecheck "$1/unit-tests"
echo "Sanitizers finished"
