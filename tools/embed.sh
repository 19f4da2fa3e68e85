#!/bin/sh
# embed.sh LIST PATH...: prints assembly for one list of src/base/embedded.h.
set -eu

# entry NAME PATH
entry() {
    cat <<END
    .pushsection .rodata
1:  .asciz "$1"
2:  .incbin "$2"
3:  .byte 0
    .popsection
    .quad 1b, 2b, 3b - 2b
END
}

list=$1
shift
echo '    .section .note.GNU-stack, "", %progbits'
echo '    .section .data.rel.ro, "aw"'
printf '    .balign 16\n    .globl %s\n    .hidden %s\n%s:\n' "$list" "$list" "$list"
for path; do
    case $path in
    src/device/shims/*) entry "${path#src/device/shims/}" "$path" ;;
    src/device/*) entry "gpuops/${path#src/device/}" "$path" ;;
    src/* | lua/*) entry "${path#*/}" "$path" ;;
    *) entry "$path" "$path" ;;
    esac
done
echo '    .quad 0, 0, 0'
