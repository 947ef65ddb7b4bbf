//! Diffs and the contents of commits.

use ap_git::{Blob, Change, Mode, Version};

use crate::fixture::Fixture;

#[test]
fn every_kind_of_change_is_described_with_its_own_patch() {
    let moved = "1\n2\n3\n4\n5\n6\n";
    let files =
        [("edit", "a\nb\n"), ("from", moved), ("gone", "g\n"), ("kind", "k"), ("mode", "m")];
    let f = Fixture::with(&files);
    let snapshot = f.attempt(
        &f.start,
        "printf 'a\\ndiff --git a/x b/x\\n\\377\\n' >edit; mv from '新\tname'; echo 7 >>'新\tname'
         rm gone kind; ln -s edit kind; chmod +x mode; printf '\\0\\1' >binary",
    );
    let diffs = f.repo.diff(&f.start, &snapshot.commit).unwrap();

    let mode = |version: &Option<Version>| version.as_ref().map(|version| version.mode);
    let changes: Vec<Change> = diffs.iter().map(|diff| diff.change.clone()).collect();
    let facts: Vec<_> = (changes.iter())
        .map(|c| (&*c.path, mode(&c.old), mode(&c.new), c.added_lines, c.removed_lines, c.binary))
        .collect();
    let file = Some(Mode::File);
    let expected = [
        ("binary", None, file, 0, 0, true),
        ("edit", file, file, 2, 1, false),
        ("gone", file, None, 0, 1, false),
        ("kind", file, Some(Mode::Symlink), 1, 1, false),
        ("mode", file, Some(Mode::Executable), 0, 0, false),
        ("新\tname", file, file, 1, 0, false),
    ];
    assert_eq!(facts, expected);
    assert_eq!(changes[5].renamed_from.as_deref(), Some("from"));
    assert_eq!(changes[2].old.as_ref().unwrap().id, f.id("HEAD:gone"));
    assert_eq!(f.repo.changes(&f.start, &snapshot.tree).unwrap(), changes);

    let marks = ["Binary files", "+\u{fffd}\n", "-g\n", "+edit\n", "new mode 100755", "+7\n"];
    for (diff, mark) in diffs.iter().zip(marks) {
        assert!(diff.patch.starts_with("diff --git") && diff.patch.contains(mark), "{diff:?}");
    }
    assert_eq!(f.repo.diff(&f.start, "HEAD").unwrap(), []);
}

#[test]
fn no_setting_or_attribute_bends_a_diff() {
    let f = Fixture::new();
    let snapshot = f.attempt(&f.start, "echo '* -diff' >.gitattributes; echo secret >a.txt");
    let honest = f.repo.diff(&f.start, &snapshot.commit).unwrap();
    assert!(honest[1].patch.ends_with("--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+secret\n"));

    f.sh("mkdir -p .git/info ~/.config/git; echo '* diff=hide' >.gitattributes
        echo '* -diff' | tee .git/info/attributes >~/.config/git/attributes
        for scope in --local --global; do
            git config $scope diff.hide.textconv true; git config $scope diff.external true
            git config $scope color.ui always; git config $scope diff.noprefix true
            git config $scope core.bigFileThreshold 1; git config $scope core.abbrev 20
        done
        : >.git/ap-view/HEAD");
    assert_eq!(f.repo.diff(&f.start, &snapshot.commit).unwrap(), honest);
}

#[test]
fn blobs_are_read_in_bulk_up_to_a_cap() {
    let f = Fixture::with(&[("small", "abc"), ("large", "abcd"), ("dir/a\nb", "")]);
    let small = f.id("HEAD:small");
    let names = ["HEAD:large", "HEAD:no\nne", &small, "HEAD:dir", "HEAD:dir/a\nb"];
    let blob = |size, text: Option<&str>| Some(Blob { size, contents: text.map(Vec::from) });
    let expected = [blob(4, None), None, blob(3, Some("abc")), None, blob(0, Some(""))];
    assert_eq!(f.repo.read_blobs(&names, 3).unwrap(), expected);
    assert_eq!(f.repo.read_file("HEAD", "dir").unwrap(), None);

    let listed: Vec<_> = f.repo.list_files("HEAD").unwrap().into_iter().map(|e| e.path).collect();
    assert_eq!(listed, ["dir/a\nb", "large", "small"]);
}

#[test]
fn more_input_and_output_than_a_pipe_holds_gets_through() {
    let f = Fixture::with(&[("file", &"x".repeat(200))]);
    let blobs = f.repo.read_blobs(&vec![f.id("HEAD:file"); 5000], 200).unwrap();
    assert_eq!(blobs, vec![Some(Blob { size: 200, contents: Some(vec![b'x'; 200]) }); 5000]);
}

#[test]
fn an_overlay_takes_only_the_chosen_paths() {
    let f = Fixture::with(&[("code", "old"), ("tests/edited", "old"), ("tests/gone", "old")]);
    let snapshot = f.attempt(&f.start, "echo new | tee code tests/edited tests/new; rm tests/gone");
    let chosen = ["tests/edited", "tests/gone", "tests/new"];
    let tree = f.repo.overlay(&f.start, &snapshot.commit, &chosen).unwrap();
    assert_eq!(f.repo.changed_paths(&f.start, &tree).unwrap(), chosen);
    assert_eq!(f.repo.changed_paths(&snapshot.commit, &tree).unwrap(), ["code"]);
}
