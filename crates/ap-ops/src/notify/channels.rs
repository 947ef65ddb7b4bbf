//! The three ways to the user. Each gives up in time, and says why it failed.

use std::fmt;
use std::time::Duration;

use ap_process::{Environment, Spec, Stdin};
use ap_store::config::Notify;
use ap_store::{Project, stored};
use reqwest::Url;

use super::Notice;

/// Between tries to connect: a laptop that has just woken needs a moment to find its network.
const RECONNECT: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(3)];

#[derive(Clone, Copy)]
pub(crate) enum Channel<'a> {
    Desktop,
    Webhook(&'a str),
    Command { program: &'a str, arguments: &'a [String] },
}

impl<'a> Channel<'a> {
    pub(crate) fn all(settings: &'a Notify) -> Vec<Self> {
        let command = settings.command.split_first();
        let command = command.map(|(program, arguments)| Self::Command { program, arguments });
        let webhook = settings.webhook.as_deref().map(Self::Webhook);
        [settings.desktop.then_some(Self::Desktop), webhook, command]
            .into_iter()
            .flatten()
            .collect()
    }

    pub(super) fn send(
        self,
        notice: &Notice,
        project: &Project,
        env: &Environment,
        timeout: Duration,
    ) -> Result<(), String> {
        let event = serde_json::to_value(stored::versioned(notice)).map_err(|e| e.to_string())?;
        match self {
            Self::Desktop => {
                ap_process::notify(env, &notice.title, &notice.body()).map_err(|e| e.to_string())
            }
            Self::Webhook(url) => post(url, &notice.for_chats(event), timeout),
            Self::Command { program, arguments } => {
                let spec = Spec::new(env.expand_home(program)).args(arguments);
                let spec = spec.cwd(project.root()).env(env.clone()).total_timeout(timeout);
                let spec = spec.stdin(Stdin::Bytes(format!("{event}\n").into()));
                let ran = spec.capture(1024).map_err(|error| error.to_string())?;
                let cause = || format!("it {}. {}", ran.ending, ran.stderr);
                ran.ending.success().then_some(()).ok_or_else(cause)
            }
        }
    }
}

impl fmt::Display for Channel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Desktop => "notify.desktop",
            Self::Webhook(_) => "notify.webhook",
            Self::Command { .. } => "notify.command",
        })
    }
}

/// No error shows the URL, whose path is often the hook's password.
fn post(url: &str, event: &serde_json::Value, timeout: Duration) -> Result<(), String> {
    let url = Url::parse(url).map_err(|error| error.to_string())?;
    let exchange = async {
        let client = ap_model::connector(&url, timeout * 2).build()?;
        let mut pauses = RECONNECT.into_iter();
        loop {
            match (client.post(url.clone()).json(event).send().await, pauses.next()) {
                // Nothing has been sent yet, so this cannot deliver twice.
                (Err(error), Some(pause)) if error.is_connect() && pause < timeout / 2 => {
                    tokio::time::sleep(pause).await;
                }
                (answer, _) => return answer.map(|response| response.status()),
            }
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    let answer = runtime.block_on(async { tokio::time::timeout(timeout, exchange).await });
    // A name lookup that hangs would otherwise be waited for.
    runtime.shutdown_background();
    match answer {
        Ok(Ok(status)) if status.is_success() => Ok(()),
        Ok(Ok(status)) => Err(format!("the server answered {status}")),
        Ok(Err(error)) => Err(ap_model::causes(&error.without_url())),
        Err(_) => Err("the server did not answer within `notify.timeout`".into()),
    }
}
