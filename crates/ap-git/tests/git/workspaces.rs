//! Resets and snapshots, whatever an agent did in between.

use crate::fixture::Fixture;

#[test]
fn files_are_taken_as_they_stand_whatever_became_of_the_private_git() {
    let f = Fixture::new();
    let before = f.users_state();
    for afterwards in [
        "git add -A; git commit -qm Mine",
        "git switch -qc other; git add -A; git commit -qm Mine; git tag v1",
        "git stash -qu; git stash apply -q",
        "git update-index --assume-unchanged a.txt; echo new.txt >>.git/info/exclude || true",
        "git config user.name Other; test -z \"$(git remote)\"; ! git push",
        "rm -rf .git",
        "rm -rf .git; git init -q",
        "rm -rf .git; echo 'gitdir: nowhere' >.git",
        "rm -rf .git; ln -s \"$HOME/../project/.git\" .git",
        "mkdir .ap; echo x >.ap/state.json",
    ] {
        let script = format!("echo x >a.txt; echo x >new.txt; rm src/b.txt; {afterwards}");
        assert_eq!(f.changed_by(&script), ["a.txt", "new.txt", "src/b.txt"], "{afterwards}");
    }
    assert_eq!(f.changed_by("test -z \"$(git status --porcelain; git stash list)\""), [""; 0]);
    assert_eq!(f.users_state(), before);
}
