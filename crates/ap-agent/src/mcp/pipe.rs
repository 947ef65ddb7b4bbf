//! MCP over the standard streams of a supervised child.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::thread;

use ap_process::{Input, Spec, Stdin, Stream};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::mpsc;

use crate::sandbox::CancelOnDrop;

pub(super) struct Pipe {
    input: Option<Input>,
    messages: mpsc::UnboundedReceiver<ServerJsonRpcMessage>,
    /// The server's last line of standard error, which says why it died if it did.
    pub complaint: Arc<Mutex<String>>,
    _guard: CancelOnDrop,
}

impl Pipe {
    pub fn start(spec: Spec) -> Result<Self, ap_process::Error> {
        let guard = CancelOnDrop::default();
        let mut child = spec.stdin(Stdin::Open).cancel(&guard.0).spawn()?;
        let (sender, messages) = mpsc::unbounded_channel();
        let pipe =
            Self { input: child.input(), messages, complaint: Arc::default(), _guard: guard };
        let complaint = pipe.complaint.clone();
        thread::spawn(move || {
            while let Some(line) = child.next_line() {
                match (line.stream, serde_json::from_str(&line.text), complaint.lock()) {
                    (Stream::Stdout, Ok(message), _) => drop(sender.send(message)),
                    (_, _, Ok(mut last)) if !line.text.trim().is_empty() => *last = line.text,
                    _ => {}
                }
            }
        });
        Ok(pipe)
    }
}

impl Transport<RoleClient> for Pipe {
    type Error = Infallible;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        if let (Some(input), Ok(line)) = (&self.input, serde_json::to_string(&message)) {
            input.send_line(&line);
        }
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        self.input.iter().for_each(Input::close);
        Ok(())
    }
}
