from backup import snapshot
from tests import FolderTest


class SnapshotTest(FolderTest):
    def test_copies_nested_files(self) -> None:
        self.write("home/a.txt", "one")
        self.write("home/docs/b.txt", "two")
        snapshot.take(self.root / "home", self.root / "copy")
        self.assertEqual(snapshot.files(self.root / "copy"), ["a.txt", "docs/b.txt"])
        self.assertEqual((self.root / "copy/docs/b.txt").read_text(), "two")
