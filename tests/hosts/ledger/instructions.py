from moodloop.hosts.ledger import HOST

from moodloop.hosts.instructions import Loader

LOADER = Loader(
    own_files=lambda project: [HOST.folder() / HOST.main_file],
    files_in=lambda folder, project: [folder / HOST.main_file],
    names=lambda project: [HOST.main_file],
)
