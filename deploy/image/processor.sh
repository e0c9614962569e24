# shellcheck shell=sh
# Numba reuses machine code only on the processor that it was made for, so name a class of processors.
if [ "$(grep -sowE 'avx2|bmi2|fma|movbe' /proc/cpuinfo | sort -u | wc -l)" -eq 4 ]; then
    export NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=
else
    export NUMBA_CPU_NAME=generic NUMBA_CPU_FEATURES=
fi
