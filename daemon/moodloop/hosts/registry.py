"""Each host's install module, by name."""

from moodloop.hosts import INSTALL_ORDER, installer

HOSTS = {host.name: installer(host) for host in INSTALL_ORDER}
