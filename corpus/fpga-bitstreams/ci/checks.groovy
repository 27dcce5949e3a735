def lint() {
    sh 'verilator --lint-only -Wall rtl/top.sv'
}

def simulate() {
    sh script: 'make -C sim test', returnStatus: true
}

return this
