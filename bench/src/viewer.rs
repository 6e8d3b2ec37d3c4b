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
    /// From the start of the program to the first picture of the timeline.
    FirstTimeline,
    /// The slowest zoom or pan, with the legend, the histogram and the matrix that follow it.
    Zooming,
}

impl Probe {
    /// Its seconds. The server has ended by then, so that its memory counts for this process.
    pub fn run(self, program: &Path, input: &Path) -> Result<f64> {
        let start = Instant::now();
        let server = Server::start(program, input)?;
        match self {
            Self::FirstTimeline => {
                server.time(&PICTURE, &whole_timeline(&server)?)?;
                Ok(start.elapsed().as_secs_f64())
            }
            Self::Zooming => zooming(&server),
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

/// What the page asks for to draw the timeline.
const PICTURE: [&str; 3] = ["timeline/rows", "timeline/stack", "timeline/messages"];

/// The question for all rows and all of the run, in a window 1,920 pixels wide.
fn whole_timeline(server: &Server) -> Result<Value> {
    let outline = server.ask("timeline/outline", &json!({"run": 0}))?;
    let rows = outline["rows"].as_array().into_iter().flatten();
    let locations = Vec::from_iter(rows.map(|row| &row["location"]));
    Ok(json!({
        "run": 0, "to": outline["whole"][1], "columns": 1400,
        "color": "activity", "locations": locations, "location": 0,
    }))
}

/// Halves the stretch down to single calls. Each length is shown at three places, whose median counts.
fn zooming(server: &Server) -> Result<f64> {
    let mut question = whole_timeline(server)?;
    let whole = question["to"].as_f64().context("the trace has no end")?;
    // The histogram comes after the first picture, as it takes another pass.
    server.ask("timeline/bursts", &json!({"run": 0, "color": "length"}))?;
    let mut slowest: f64 = 0.0;
    for length in (0..22).map(|step| whole / f64::from(1 << step)) {
        let mut times = Vec::new();
        for from in [0.1, 0.5, 0.8].map(|share| share * (whole - length)) {
            (question["from"], question["to"]) = (from.into(), (from + length).into());
            question["color"] = "activity".into();
            let picture = server.time(&PICTURE, &question)?;
            question["color"] = "length".into();
            let sums = ["timeline/totals", "timeline/matrix", "timeline/bursts"];
            times.push(picture + server.time(&sums, &question)?);
        }
        times.sort_by(f64::total_cmp);
        slowest = slowest.max(times[1]);
    }
    Ok(slowest)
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
