# The kinds of frame that Microsoft's compiler makes and clang does not. Each calls the function in rcx.
    .text
    .globl saves_in_home_space, hangs_on_r13, chains_its_saves, ends_in_tail_call

    .seh_proc saves_in_home_space
saves_in_home_space:
    mov %rbp, 16(%rsp)
    push %rdi
    .seh_pushreg %rdi
    sub $0x1020, %rsp
    .seh_stackalloc 0x1020
    .seh_savereg %rbp, 0x1038
    .seh_endprologue
    xor %ebp, %ebp
    call *%rcx
    mov 0x1038(%rsp), %rbp
    add $0x1020, %rsp
    pop %rdi
    ret
    .seh_endproc

    .seh_proc hangs_on_r13
hangs_on_r13:
    push %r13
    .seh_pushreg %r13
    sub $0x40, %rsp
    .seh_stackalloc 0x40
    lea 0x20(%rsp), %r13
    .seh_setframe %r13, 0x20
    .seh_endprologue
    sub $0x100, %rsp
    call spoils_r13
    lea 0x20(%r13), %rsp
    pop %r13
    ret
    .seh_endproc

    .seh_proc spoils_r13
spoils_r13:
    push %r13
    .seh_pushreg %r13
    sub $0x20, %rsp
    .seh_stackalloc 0x20
    .seh_endprologue
    xor %r13d, %r13d
    call *%rcx
    nop
    add $0x20, %rsp
    pop %r13
    ret
    .seh_endproc

    .seh_proc ends_in_tail_call
ends_in_tail_call:
    push %rbx
    .seh_pushreg %rbx
    sub $0x20, %rsp
    .seh_stackalloc 0x20
    .seh_endprologue
    nop
    add $0x20, %rsp
    pop %rbx
    jmp saves_in_home_space
    .seh_endproc

# Two entries for one function, and a jump from the one to the other that is no tail call.
chains_its_saves:
    sub $0x38, %rsp
    jmp .Lsecond
.Lback:
    add $0x38, %rsp
    ret
.Lsecond:
    mov %rbp, 0x30(%rsp)
    xor %ebp, %ebp
    call *%rcx
    mov 0x30(%rsp), %rbp
    jmp .Lback
.Lend:

    .section .xdata, "dr"
    .p2align 2
.Lfirst_info:
    .byte 1, 4, 1, 0, 4, 0x62, 0, 0
.Lsecond_info:
    .byte 0x21, 5, 2, 0, 5, 0x54, 6, 0
    .rva chains_its_saves, .Lsecond, .Lfirst_info

    .section .pdata, "dr"
    .p2align 2
    .rva chains_its_saves, .Lsecond, .Lfirst_info
    .rva .Lsecond, .Lend, .Lsecond_info
