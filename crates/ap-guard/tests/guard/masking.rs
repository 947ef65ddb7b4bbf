use ap_guard::{LineMasker, Secrets, printable};

use crate::support::{private_key, random};

#[test]
fn values_are_learnt_from_files_as_people_write_them() {
    for file in [
        "API_TOKEN=plum-Otter-91",
        "\u{feff}API_TOKEN=plum-Otter-91\r\n",
        "export API_TOKEN = \"plum-Otter-91\"  # staging\n",
        "API_TOKEN=plum-Otter-91 # staging\rPORT=80\r",
        "# API_TOKEN='plum-Otter-91'",
        "db:\n  password: plum-Otter-91\n",
        "{\n  \"client_secret\": \"plum-Otter-91\",\n  \"port\": 80\n}",
        "{\"port\":80,\"client_secret\":\"plum-Otter-91\"}",
        "DATABASE_URL=postgres://app:plum-Otter-91@localhost/app",
        "//npm.acme.io/:_authToken=plum-Otter-91",
    ] {
        let mut secrets = Secrets::default();
        secrets.add_file(file);
        assert_eq!(secrets.mask("密钥 plum-Otter-91, port 80"), "密钥 [masked], port 80", "{file}");
    }
}

#[test]
fn overlapping_secrets_leave_nothing_behind() {
    let mut secrets = Secrets::default();
    for value in ["", "1", "plum-Otter", "Otter-91-fig"] {
        secrets.add_value(value);
    }
    assert_eq!(secrets.mask("1 plum-Otter-91-fig 2"), "1 [masked] 2");
    assert_eq!(format!("{secrets:?}"), "Secrets(2 values)");
}

#[test]
fn shapes_are_masked_without_being_told() {
    let token = format!("ghp_{}", random(36));
    let text = format!("\x1b[31m{token} \"a\\n{token}\" redis://:hunter22@localhost");
    assert_eq!(
        Secrets::default().mask(&text),
        "\x1b[31m[masked] \"a\\n[masked]\" redis://:[masked]@localhost"
    );
}

#[test]
fn a_private_key_is_masked_whole_and_line_by_line() {
    let (secrets, mut masker) = (Secrets::default(), LineMasker::default());
    let log = format!("{}done\n", private_key());
    let lines: Vec<_> = log.lines().collect();
    assert_eq!(secrets.mask(&log), format!("{}\n[masked]\n{}\ndone\n", lines[0], lines[4]));
    let masked: Vec<_> = lines.iter().map(|line| masker.mask(&secrets, line)).collect();
    assert_eq!(masked, [lines[0], "[masked]", "[masked]", "[masked]", lines[4], "done"]);
    assert_eq!(secrets.mask(lines[1]), "[masked]");
}

#[test]
fn a_key_that_never_ends_does_not_hide_the_log() {
    let (secrets, mut masker) = (Secrets::default(), LineMasker::default());
    for line in ["-----BEGIN PRIVATE KEY-----", "error: no key found", "FAILED"] {
        assert_eq!(masker.mask(&secrets, line), line);
    }
}

#[test]
fn printable_keeps_text_and_drops_what_drives_a_terminal() {
    for (text, safe) in [
        ("\x1b[1;31m红色\x1b[0m\t👩‍💻\r\n", "红色\t👩‍💻\n"),
        ("a\x1b]0;title\x07b\x1b]8;;http://x\x1b\\c", "abc"),
        ("a\x08\x00\x7f\u{9b}b\u{202e}c\u{2066}", "abc"),
        ("a\x1b]never closed\nb", "a\nb"),
    ] {
        assert_eq!(printable(text), safe);
    }
}

#[test]
fn any_text_can_be_masked_and_made_printable() {
    let key = private_key();
    let pieces = [
        "\x1b",
        "[",
        "]",
        "é",
        "🦀",
        "\n",
        "\r",
        "://",
        ":",
        "@",
        "=",
        "\"",
        "{",
        "sk-",
        "AKIA",
        &key[..31],
        &key[32..60],
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let text: String =
            (0..rng.usize(..16)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let mut secrets = Secrets::default();
        secrets.add_file(&text);
        let safe = printable(&secrets.mask(&text));
        assert!(safe.chars().all(|c| c == '\n' || !c.is_control()), "{text:?}");
        assert_eq!(printable(&safe), safe);
    }
}
