# NVIDIA's static runtime is compiled by MSVC with checks of the stack, whose helpers MinGW lacks.
    .data
    .globl __security_cookie
__security_cookie:
    .quad 0x2B992DDFA232

    .text
    .globl __security_check_cookie
__security_check_cookie:    # Its callers expect every register to be left alone.
    cmpq __security_cookie(%rip), %rcx
    jne 1f
    ret
1:  ud2

    .globl __GSHandlerCheck
__GSHandlerCheck:
    movl $1, %eax           # ExceptionContinueSearch
    ret
