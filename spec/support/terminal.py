"""terminal.py COMMAND [KEYS AWAITED]...: types at a program through a pseudo-terminal.

After each KEYS it waits until the program has printed AWAITED. Then it waits for the program to
end, and prints the exit status and all that the terminal showed.
"""
import fcntl
import os
import pty
import select
import signal
import struct
import sys
import termios
import time

PATIENCE_SECONDS = 60

command, *steps = map(os.fsencode, sys.argv[1:])
child, terminal = pty.fork()
if child == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    os.execve(command, [command], {**os.environ, "TERM": "xterm"})

shown = b""
deadline = time.monotonic() + PATIENCE_SECONDS


def read_more():
    global shown
    if not select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
        os.kill(child, signal.SIGKILL)
        sys.exit(f"timed out after showing {shown!r}")
    try:
        more = os.read(terminal, 65536)
    except OSError:
        return False
    shown += more.replace(b"\r", b"")
    return bool(more)


def status_field(name):
    with open(f"/proc/{child}/status") as lines:
        return next(line.split()[1] for line in lines if line.startswith(name + ":"))


def await_condition(holds):
    while not holds():
        if time.monotonic() > deadline:
            os.kill(child, signal.SIGKILL)
            sys.exit(f"never {holds.__name__} after showing {shown!r}")
        time.sleep(0.005)


def editing():
    return not termios.tcgetattr(terminal)[3] & termios.ICANON and status_field("State") == "S"


def signalled():
    """Two signals that are pending together count as one."""
    return int(status_field("ShdPnd"), 16) == 0


for keys, awaited in zip(steps[::2], steps[1::2]):
    start = len(shown)
    os.write(terminal, keys)
    while awaited not in shown[start:]:
        if not read_more():
            sys.exit(f"ended before showing {awaited!r}, after {shown!r}")
    if awaited:
        await_condition(editing if awaited.endswith(b"> ") else signalled)

while read_more():
    pass
status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
sys.stdout.buffer.write(b"%d\n%s" % (status, shown))
