def call(Map options) {
    timeout(time: 12, unit: 'HOURS') {
        sh """#!/bin/bash -e
            source /opt/xilinx/settings64.sh
            make ${options.target} BOARD=${options.board} CLOCK_MHZ="\$CLOCK_MHZ"
        """
    }
}
