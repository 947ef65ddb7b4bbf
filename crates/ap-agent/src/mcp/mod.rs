//! The tools of MCP servers, offered as `mcp__SERVER__TOOL`.

mod pipe;

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use ap_files::mcp::Server;
use ap_model::{Image, Tool};
use ap_process::{Access, Environment};
use futures_util::future::join_all;
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio::time::timeout;

use self::pipe::Pipe;
use crate::calls::{Output, name_char};
use crate::images::image_from_base64;
use crate::sandbox::Sandbox;
use crate::text;

/// This is long enough for `npx` to fetch a server.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const CALL_TIMEOUT: Duration = Duration::from_secs(600);
const LONGEST_TOOL_NAME: usize = 64;
const LONGEST_DESCRIPTION: u64 = 500;

type Connection = RunningService<RoleClient, ()>;

#[derive(Default)]
pub(crate) struct Servers(BTreeMap<String, Remote>);

pub(crate) struct Remote {
    connection: Rc<Connection>,
    tool: rmcp::model::Tool,
}

impl Servers {
    /// Starts the servers side by side, in `folder`. One that fails becomes a warning.
    pub async fn start(
        configured: BTreeMap<String, Server>,
        folder: &Path,
        sandbox: &Sandbox,
        env: &Environment,
        warnings: &mut Vec<String>,
    ) -> Self {
        let starting = configured.into_iter().map(async |(name, server)| {
            let listed = timeout(START_TIMEOUT, async {
                let value_of = |name: &str| Some(env.get(name)?.to_string_lossy().into_owned());
                let server = server
                    .expand(value_of)
                    .map_err(|name| format!("{name} is not set, or holds the model's key"))?;
                let connection = connect(server, folder, sandbox).await?;
                let tools = connection.list_all_tools().await.map_err(|error| error.to_string())?;
                Ok((Rc::new(connection), tools))
            });
            (name, listed.await.unwrap_or_else(|_| Err("it does not answer".to_owned())))
        });
        let mut remotes = BTreeMap::new();
        for (server, started) in join_all(starting).await {
            match started {
                Ok((connection, tools)) => remotes.extend(tools.into_iter().map(|tool| {
                    (
                        full_name(&server, &tool.name),
                        Remote { connection: connection.clone(), tool },
                    )
                })),
                Err(cause) => warnings.push(format!("MCP server {server} is left out: {cause}")),
            }
        }
        Self(remotes)
    }

    pub fn tools(&self) -> impl Iterator<Item = Tool> {
        self.0.iter().map(|(name, Remote { tool, .. })| Tool {
            name: name.clone(),
            description: text::shorten(
                tool.description.as_deref().unwrap_or(name),
                LONGEST_DESCRIPTION,
            ),
            parameters: Value::Object((*tool.input_schema).clone()),
        })
    }

    pub fn get(&self, name: &str) -> Option<&Remote> {
        self.0.get(name)
    }
}

fn full_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}").chars().map(name_char).take(LONGEST_TOOL_NAME).collect()
}

async fn connect(server: Server, folder: &Path, sandbox: &Sandbox) -> Result<Connection, String> {
    match (server.kind.as_deref(), &server.command, &server.url) {
        (None | Some("stdio"), Some(program), _) => {
            let env: Vec<_> = server.env.into_iter().collect();
            let spec = sandbox.spec(program, Access::Write, &env).args(&server.args);
            let pipe = Pipe::start(spec.cwd(folder)).map_err(|error| error.to_string())?;
            let complaint = pipe.complaint.clone();
            ().serve(pipe).await.map_err(|error| match complaint.lock() {
                Ok(complaint) if !complaint.is_empty() => text::shorten(&complaint, 100),
                _ => error.to_string(),
            })
        }
        (None | Some("http" | "streamable-http"), _, Some(url)) => {
            let headers = server.headers.iter().map(|(name, value)| {
                let parsed = name.parse().ok().zip(value.parse().ok());
                parsed.ok_or_else(|| format!("its header {name} is not valid"))
            });
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                .custom_headers(headers.collect::<Result<_, _>>()?);
            // The model client, which is made first, has installed the TLS provider.
            let transport = StreamableHttpClientTransport::from_config(config);
            ().serve(transport).await.map_err(|error| error.to_string())
        }
        _ => Err("it needs a `command`, or the type `http` and a `url`".into()),
    }
}

impl Remote {
    pub fn only_reads(&self) -> bool {
        self.tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true))
    }

    pub async fn call(&self, input: &Value) -> Result<Output, String> {
        let arguments = input.as_object().cloned().unwrap_or_default();
        let request = CallToolRequestParams::new(self.tool.name.clone()).with_arguments(arguments);
        let result = timeout(CALL_TIMEOUT, self.connection.call_tool(request))
            .await
            .map_err(|_| "The MCP server did not answer in time.")?
            .map_err(|error| format!("The MCP server failed: {error}"))?;

        let (mut texts, mut images) = (Vec::new(), Vec::<Image>::new());
        for block in &result.content {
            let block = serde_json::to_value(block).unwrap_or_default();
            let text = block["text"].as_str().or(block["resource"]["text"].as_str());
            match (text, block["data"].as_str().and_then(image_from_base64)) {
                (Some(text), _) => texts.push(text.to_owned()),
                (_, Some(image)) => images.push(image),
                _ => texts.push(format!(
                    "[{} {}]",
                    block["type"],
                    block["uri"].as_str().unwrap_or("left out")
                )),
            }
        }
        if texts.is_empty() {
            texts.extend(result.structured_content.iter().map(Value::to_string));
        }
        let text = texts.join("\n");
        if result.is_error == Some(true) { Err(text) } else { Ok(Output { text, images }) }
    }
}
