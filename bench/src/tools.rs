//! The programs that are compared, and the workloads that they run on.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use test_support::Ring;

use crate::timing::{Words, words};
use crate::workloads::{self, Totals};

pub struct Tools {
    pub program: PathBuf,
    pub bench: PathBuf,
    pub baselines: PathBuf,
    pub folder: PathBuf,
    /// The length of the traces, as a share of the usual one.
    pub length: f64,
}

impl Tools {
    pub fn output(&self) -> PathBuf {
        self.folder.join("output.cubex")
    }

    /// A command of ours, given with its options, on an input.
    pub fn command(&self, line: &str, input: &Path) -> Words {
        let mut command = words![self.program];
        command.extend(line.split(' ').map(Into::into));
        let output = match line.split(' ').next() {
            Some("analyze" | "merge") => words!["-o", self.output()],
            Some("audit") => words!["-o", self.folder.join("audit.html")],
            Some("plot") => words!["-o", self.folder.join("figure.svg")],
            _ => words![],
        };
        [command, words![input], output].concat()
    }

    /// Times a [`Probe`](crate::viewer::Probe) of the viewer.
    pub fn probe(&self, name: &str, input: &Path) -> Words {
        let setting = words![
            self.bench,
            "--program",
            self.program,
            "--folder",
            self.folder
        ];
        [setting, words!["--probe", name, input]].concat()
    }

    pub fn libotf2(&self, trace: &Path) -> Words {
        words![self.folder.join("otf2-count"), trace]
    }

    pub fn ring(&self, ring: Ring) -> Result<PathBuf> {
        self.ring_in("", ring)
    }

    /// At ten times its length. Each of these takes gigabytes, so only the latest is kept.
    pub fn long_ring(&self, ring: Ring) -> Result<PathBuf> {
        let (ring, folder) = (ring.longer(10.0), self.folder.join("x10"));
        if folder.exists() && !folder.join(ring.longer(self.length).label()).exists() {
            std::fs::remove_dir_all(folder)?;
        }
        self.ring_in("x10/", ring)
    }

    fn ring_in(&self, folder: &str, ring: Ring) -> Result<PathBuf> {
        let ring = ring.longer(self.length);
        let name = format!("{folder}{}", ring.label());
        self.checked(&name, "traces.otf2", |path| workloads::ring(ring, path))
    }

    pub fn paraver(&self, times: f64) -> Result<PathBuf> {
        self.sized("extrae", "trace.prv", times, workloads::paraver)
    }

    /// A workload at so many `times` its usual length.
    pub fn sized(
        &self,
        name: &str,
        file: &str,
        times: f64,
        write: impl Fn(&Path, f64) -> Result<Totals>,
    ) -> Result<PathBuf> {
        let times = times * self.length;
        self.checked(&format!("{name}-x{times}"), file, |path| write(path, times))
    }

    pub fn profile(&self, seed: u64) -> Result<PathBuf> {
        let file = format!("profile{seed}.cubex");
        self.checked(&format!("profile{seed}"), &file, |path| {
            workloads::profile(path, seed)
        })
    }

    /// A workload in which the program finds the totals that its generator wrote.
    fn checked(
        &self,
        name: &str,
        file: &str,
        write: impl Fn(&Path) -> Result<Totals>,
    ) -> Result<PathBuf> {
        let (path, totals) = workloads::keep(&self.folder.join(name), file, write)?;
        for (key, [expected, error]) in totals {
            let found = self.total(&path, &key)?;
            ensure!(
                (found - expected).abs() <= error + 1e-9 * expected,
                "{name}: {key} is {found}, not {expected}"
            );
        }
        Ok(path)
    }

    fn total(&self, input: &Path, key: &str) -> Result<f64> {
        let output = |arguments: &[&str]| {
            let output = Command::new(&self.program)
                .args(arguments)
                .arg(input)
                .output()?;
            ensure!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            Ok(String::from_utf8(output.stdout)?)
        };
        if key.starts_with("mpi_") {
            let table = output(&["dump", "--format", "csv", "--metric", key])?;
            let values = table
                .lines()
                .skip(1)
                .filter_map(|row| row.rsplit(',').next());
            return Ok(values.map(str::parse::<f64>).sum::<Result<_, _>>()?);
        }
        let result: serde_json::Value =
            serde_json::from_str(&output(&["metrics", "--format", "json"])?)?;
        Ok(result["runs"][0]["metrics"][key]
            .as_f64()
            .unwrap_or(f64::NAN))
    }
}
