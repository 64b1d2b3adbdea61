//! A relay's process, which is killed when dropped.

use super::eventually;
use eventpact_tests::Scratch;
use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

pub struct Relay {
    child: Child,
    folder: Scratch,
}

impl Relay {
    pub fn start(command: &mut Command) -> Self {
        let folder = Scratch::empty();
        let [output, log] = ["output", "log"].map(|name| File::create(folder.path(name)).unwrap());
        Self { child: command.stdout(output).stderr(log).spawn().unwrap(), folder }
    }

    pub fn log(&self) -> String {
        self.folder.read("log")
    }

    pub fn output(&self) -> String {
        self.folder.read("output")
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn assert_running(&mut self) {
        assert!(self.is_running(), "{}", self.log());
    }

    /// Waits until it has logged or printed this.
    #[track_caller]
    pub fn says(&mut self, part: &str) -> &mut Self {
        eventually(|| {
            let text = self.log() + &self.output();
            text.contains(part).then_some(()).ok_or_else(|| {
                self.assert_running();
                format!("expected {part:?} in: {text}")
            })
        });
        self
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// SIGTERM, after which it must end well. Returns its log.
    #[track_caller]
    pub fn stop(mut self) -> String {
        self.signal("TERM");
        assert_eq!(self.child.wait().unwrap().code(), Some(0), "{}", self.log());
        self.log()
    }

    /// The status and the body of an answer. It must have been started with `--listen 127.0.0.1:0`.
    pub fn get(&mut self, path: &str) -> (u16, String) {
        let log = self.says("serving /health").log();
        let port = String::from_iter(
            log.split("127.0.0.1:").nth(1).unwrap().chars().take_while(char::is_ascii_digit),
        );
        let (mut stream, mut answer) =
            (TcpStream::connect(format!("127.0.0.1:{port}")).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\nHost: relay\r\n\r\n").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    /// Waits until the health check has this status and says this.
    #[track_caller]
    pub fn health_is(&mut self, status: u16, part: &str) {
        eventually(|| match self.get("/health") {
            (now, body) if now == status && body.contains(part) => Ok(()),
            other => Err((other, self.log())),
        });
    }

    /// Waits until a metric, named with its labels, meets a condition.
    #[track_caller]
    pub fn metric_is(&mut self, name: &str, wanted: impl Fn(f64) -> bool) {
        eventually(|| {
            let (_, text) = self.get("/metrics");
            let value = text
                .lines()
                .find_map(|line| line.strip_prefix(&format!("eventpact_relay_{name} ")));
            value.filter(|value| wanted(value.parse().unwrap())).map(drop).ok_or(text.clone())
        });
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            eprintln!("the relay's log:\n{}", self.log());
        }
    }
}
