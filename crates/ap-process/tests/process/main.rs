ap_process::supervisor_in_tests!();

#[test]
fn confinement_works_here() {
    assert_eq!(
        ap_process::probe().unwrap().mechanism,
        if cfg!(target_os = "linux") { "Landlock" } else { "sandbox-exec" }
    );
}
