"""drive.py STEPS COMMAND...: runs a command on a terminal, as a person at a keyboard would.

STEPS is a JSON list of [action, value]. It prints the exit status, and whether the terminal's modes
came back.
"""
import fcntl
import json
import os
import select
import struct
import subprocess
import sys
import termios
import time

PATIENCE = 120
master, slave = os.openpty()


def resize(size):
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("HHHH", *size, 0, 0))


def wait_until(holds, what):
    global screen
    end = time.monotonic() + PATIENCE
    while not holds():
        if time.monotonic() > end:
            command.kill()
            sys.exit(f"waited in vain for {what!r}; the screen has {screen!r}")
        if select.select([master], [], [], 0.05)[0]:
            screen += os.read(master, 65536)


resize((30, 100))
modes = termios.tcgetattr(slave)
screen = b""
# The shell keeps the terminal's session alive when the command has ended, as a user's does.
command = subprocess.Popen(
    ["sh", "-c", 'exec 3<&0; "$@" <&3 3<&- & echo "pid $!."; wait $!; echo "status $?."; exec sleep 600', "sh", *sys.argv[2:]],
    stdin=slave, stdout=slave, stderr=slave, start_new_session=True,
    preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
wait_until(lambda: b"." in screen, "the pid")
pid = int(screen.split(b"pid ")[1].split(b".")[0])
for action, value in json.loads(sys.argv[1]):
    if action == "see":
        wait_until(lambda: value.encode() in screen, value)
        screen = screen.split(value.encode(), 1)[1]
    elif action == "type":
        wait_until(lambda: termios.tcgetattr(slave) != modes, "raw mode")
        os.write(master, value.encode())
    elif action == "resize":
        resize(value)
    else:
        os.kill(pid, value)
wait_until(lambda: b"status " in screen and b"." in screen.rsplit(b"status ", 1)[1], "the end")
wait_until(lambda: termios.tcgetattr(slave) == modes, "the old modes")
print(int(screen.rsplit(b"status ", 1)[1].split(b".")[0]), "restored")
command.kill()
