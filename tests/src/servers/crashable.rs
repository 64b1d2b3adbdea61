//! Takes a suite's name, and returns a durable server of the test's own, which it can kill and start again.

use super::{Mysql, Postgres, provided};
use crate::repository;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

/// It keeps its port across restarts, and stops when dropped.
pub struct Crashable {
    suite: &'static str,
    script: Child,
    replies: BufReader<ChildStdout>,
    variables: HashMap<String, String>,
}

impl Crashable {
    /// `postgres`, `mysql`, `mariadb` or `kafka`: the same release as the shared server of the suite that is running.
    pub fn start(suite: &'static str) -> Self {
        let mut command = Command::new(repository("tests/run"));
        if suite == "postgres" {
            command.env("POSTGRES_BIN", Path::new(&provided("PSQL")).parent().unwrap());
        }
        command.args([suite, "--crashable"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut script = command.spawn().unwrap();
        let replies = BufReader::new(script.stdout.take().unwrap());
        let mut server = Self { suite, script, replies, variables: HashMap::new() };
        server.await_reply();
        server
    }

    pub fn postgres(&self) -> Postgres {
        Postgres::create(&self.variables["POSTGRES"], "")
    }

    /// A database on MySQL or MariaDB.
    pub fn mysql(&self) -> Mysql {
        Mysql::create(self.suite, |name| self.variables[name].clone())
    }

    /// A broker's address, at which a client needs no login.
    pub fn broker(&self) -> String {
        self.variables["KAFKA"].clone()
    }

    /// `kill -9`, of the server and all its processes.
    pub fn kill(&mut self) {
        self.order("kill");
    }

    /// Returns when the server has recovered.
    pub fn restart(&mut self) {
        self.order("start");
    }

    fn order(&mut self, order: &str) {
        writeln!(self.script.stdin.as_ref().unwrap(), "{order}").unwrap();
        self.await_reply();
    }

    fn await_reply(&mut self) {
        for line in self.replies.by_ref().lines() {
            let line = line.unwrap();
            let Some((name, value)) = line.split_once('=') else { return };
            self.variables.insert(name.replace("EVENTPACT_TEST_", ""), value.into());
        }
        panic!("tests/run ended early");
    }
}

impl Drop for Crashable {
    fn drop(&mut self) {
        // This closes the script's input, which ends it.
        self.script.wait().ok();
    }
}
