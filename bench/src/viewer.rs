//! Asks the viewer what its page would, and times the answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

/// A part of a session in the viewer whose time counts.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Probe {
    /// The slowest selection of a metric or a call path, with the metric tree expanded.
    Selecting,
    /// The selection of a derived metric that has not been in sight, as by a link.
    UnreadMetric,
}

impl Probe {
    /// Its seconds. The server has ended by then, so that its memory counts for this process.
    pub fn run(self, program: &Path, input: &Path) -> Result<f64> {
        let server = Server::start(program, input)?;
        match self {
            Self::Selecting => selecting(&server),
            Self::UnreadMetric => {
                let metrics = server.ask("trees/metrics", &json!({"run": 0}))?;
                let mut names = metrics.as_array().into_iter().flatten();
                let metric = names.position(|it| it["name"] == "comp");
                select_metric(&server, metric.context("no metric comp")?, "inclusive")
            }
        }
    }
}

fn selecting(server: &Server) -> Result<f64> {
    let length = |list: &Value| list.as_array().map_or(0, Vec::len);
    let metrics = length(&server.ask("trees/metrics", &json!({"run": 0}))?);
    let call_paths = length(&server.ask("trees/outline", &json!({"run": 0}))?["call_paths"]);
    let all = json!({"run": 0, "metrics": Vec::from_iter(0..metrics)});
    server.ask("trees/totals", &all)?;
    let mut slowest: f64 = 0.0;
    for scope in ["inclusive", "exclusive"] {
        for metric in 0..metrics {
            slowest = slowest.max(select_metric(server, metric, scope)?);
            for path in (0..call_paths).step_by(call_paths / 4 + 1).chain([1]) {
                let selection =
                    json!({"run": 0, "metrics": [[metric, scope]], "call_paths": [[path, scope]]});
                slowest = slowest.max(server.time(&["trees/system"], &selection)?);
            }
        }
    }
    Ok(slowest)
}

fn select_metric(server: &Server, metric: usize, scope: &str) -> Result<f64> {
    let selection = json!({"run": 0, "metrics": [[metric, scope]]});
    server.time(&["trees/call-paths", "trees/system"], &selection)
}

/// `pop-cli view`, until this is dropped.
struct Server {
    process: Child,
    host: String,
    query: String,
}

impl Server {
    fn start(program: &Path, input: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(["view", "--no-open", "--quiet"]).arg(input);
        let mut process = command.stdout(Stdio::piped()).spawn()?;
        let mut address = String::new();
        BufReader::new(process.stdout.take().context("no output")?).read_line(&mut address)?;
        let parts = address.trim().trim_start_matches("http://").split_once('/');
        let (host, query) = parts.context("the viewer has printed no address")?;
        Ok(Self {
            process,
            host: host.into(),
            query: query.into(),
        })
    }

    fn bytes(&self, route: &str, question: &Value) -> Result<Vec<u8>> {
        let (Self { host, query, .. }, body) = (self, question.to_string());
        let request = format!(
            "POST /api/{route}{query} HTTP/1.0\r\nHost: {host}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let (mut connection, mut reply) = (TcpStream::connect(host)?, Vec::new());
        connection.write_all(request.as_bytes())?;
        connection.read_to_end(&mut reply)?;
        let is_good = reply.starts_with(b"HTTP/1.0 200");
        ensure!(is_good, "{route}: {}", String::from_utf8_lossy(&reply));
        let head = reply.windows(4).position(|it| it == b"\r\n\r\n");
        Ok(reply.split_off(head.context("no body")? + 4))
    }

    fn ask(&self, route: &str, question: &Value) -> Result<Value> {
        Ok(serde_json::from_slice(&self.bytes(route, question)?)?)
    }

    /// The seconds that these routes take to answer, one after the other.
    fn time(&self, routes: &[&str], question: &Value) -> Result<f64> {
        let start = Instant::now();
        (routes.iter()).try_for_each(|route| self.bytes(route, question).map(drop))?;
        Ok(start.elapsed().as_secs_f64())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
