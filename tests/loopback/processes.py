import socket
import subprocess
import time
from contextlib import suppress
from functools import cache

import psutil


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def family(process):
    with suppress(psutil.NoSuchProcess):
        return [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    return []


def end_tree(process):
    """Kill a child of ours, and all of its own."""
    for each in family(process) if process.poll() is None else []:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()


def remote_hosts(process):
    """Those to which a child of ours, or any of its own, is connected."""
    hosts = set()
    for each in family(process):
        with suppress(psutil.NoSuchProcess):
            hosts |= {link.raddr.ip for link in each.net_connections() if link.raddr}
    return {host.removeprefix("::ffff:") for host in hosts} - {"127.0.0.1", "::1"}


def on_its_own_disk(folder, size="1g"):
    """What to put before a command, so that for it alone `folder` is a new and empty disk."""
    script = f'mount -t tmpfs -o size={size} none "$0" && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(folder)]


@cache
def can_mount():
    with suppress(OSError):
        words = [*on_its_own_disk("/tmp"), "true"]
        return not subprocess.run(words, capture_output=True).returncode
    return False
