"""Tiny pipelines for the tests of everything around the rules."""

CLEAN = "node {\n    sh 'make test'\n}\n"
MASKED = "node {\n    sh 'make test | tee log'\n}\n"  # one masked-exit warning, with an unsafe fix
GITLAB_MASKED = "test:\n  script:\n    - make test || true\n"
# One placement warning with a safe fix, and one masked-exit warning with an unsafe one.
LATE_GUARD = """\
pipeline {
    agent none
    stages {
        stage('Test') {
            when { branch 'main' }
            agent { label 'gpu' }
            steps { sh 'make test | tee log' }
        }
    }
}
"""
