#!/bin/sh
# Prints assembly for the two lists of src/base/embedded.h, given the paths of the files.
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

begin_list() {
    printf '    .balign 16\n    .globl %s\n    .hidden %s\n%s:\n' "$1" "$1" "$1"
}

end_list() {
    echo '    .quad 0, 0, 0'
}

echo '    .section .note.GNU-stack, "", %progbits'
echo '    .section .data.rel.ro, "aw"'

begin_list embedded_device_files
for path; do
    case $path in
    src/device/shims/*) entry "${path#src/device/shims/}" "$path" ;;
    src/device/*) entry "gpuops/${path#src/device/}" "$path" ;;
    esac
done
end_list

begin_list embedded_lua_files
for path; do
    case $path in
    lua/*) entry "${path#lua/}" "$path" ;;
    esac
done
end_list
