//! Databases to test on.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};

use tempfile::TempDir;

use crate::rig::Ran;

/// The start of every server's password.
pub(crate) const SECRET: &str = "s3cret";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Sqlite,
    Redis,
    Postgres,
    /// PostgreSQL behind that pooler.
    PgBouncer,
}

/// It ends with this value or this process, since either closes the script's input.
pub(crate) struct Server {
    script: Mutex<(Child, BufReader<ChildStdout>)>,
    pub(crate) url: String,
    pub(crate) secure_url: String,
}

impl Server {
    pub(crate) fn start(kind: Kind, options: &[&str]) -> Self {
        Self::run(Self::script(kind).args(options))
    }

    pub(crate) fn self_signed(kind: Kind) -> Self {
        Self::run(Self::script(kind).env("SELF_SIGNED", "1"))
    }

    fn script(kind: Kind) -> Command {
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/server"));
        script.arg(format!("{kind:?}").to_lowercase());
        script
    }

    fn run(script: &mut Command) -> Self {
        let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut answers, mut urls) =
            (BufReader::new(script.stdout.take().unwrap()), String::new());
        answers.read_line(&mut urls).unwrap();
        let (url, secure_url) = urls.trim().split_once(' ').expect("the server starts");
        Self {
            script: Mutex::new((script, answers)),
            url: url.into(),
            secure_url: secure_url.into(),
        }
    }

    /// The one that tests share, if they leave it running.
    pub(crate) fn shared(kind: Kind) -> &'static Self {
        static REDIS: LazyLock<Server> = LazyLock::new(|| Server::start(Kind::Redis, &[]));
        static POSTGRES: LazyLock<Server> = LazyLock::new(|| Server::start(Kind::Postgres, &[]));
        static POOLED: LazyLock<Server> = LazyLock::new(|| Server::start(Kind::PgBouncer, &[]));
        match kind {
            Kind::Redis => &REDIS,
            Kind::PgBouncer => &POOLED,
            Kind::Postgres | Kind::Sqlite => &POSTGRES,
        }
    }

    pub(crate) fn tell(&self, words: &str) {
        let (script, answers) = &mut *self.script.lock().unwrap();
        writeln!(script.stdin.as_mut().unwrap(), "{}", words.replace('\n', " ")).unwrap();
        let mut answer = String::new();
        answers.read_line(&mut answer).unwrap();
        assert_eq!(answer, "ok\n");
    }

    pub(crate) fn execute(&self, statement: &str) {
        self.tell(&format!("run {statement}"));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.script.get_mut().unwrap_or_else(PoisonError::into_inner).0.wait().unwrap();
    }
}

/// An empty store.
pub(crate) struct Place {
    kind: Kind,
    pub(crate) url: String,
    pub(crate) prefix: String,
    pub(crate) folder: TempDir,
}

impl Place {
    pub(crate) fn new(kind: Kind) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let (folder, prefix) =
            (tempfile::tempdir().unwrap(), format!("t{}", COUNT.fetch_add(1, Relaxed)));
        let database = match kind {
            Kind::Sqlite => format!("sqlite://{}/data/a.db", folder.path().display()),
            _ => Server::shared(kind).url.clone(),
        };
        Self { kind, url: format!("{database}?prefix={prefix}"), prefix, folder }
    }

    /// Runs a statement or a command past the store, with `@` for the prefix.
    pub(crate) fn execute(&self, statement: &str) {
        let statement = statement.replace('@', &self.prefix);
        match self.kind {
            Kind::Sqlite => drop(self.sqlite(&statement)),
            kind => Server::shared(kind).execute(&statement),
        }
    }

    /// Gives what SQLite's shell prints for a statement.
    pub(crate) fn sqlite(&self, statement: &str) -> String {
        let mut shell = Command::new("sqlite3");
        let output = shell.arg(self.folder.path().join("data/a.db")).arg(statement).output();
        Ran::from(output.expect("sqlite3 is installed")).ok()
    }
}

/// Makes a test of a function for each of these kinds.
macro_rules! on_each {
    ($test:ident) => {
        $crate::server::on_each!($test: sqlite Sqlite, redis Redis, postgres Postgres);
    };
    ($test:ident: and_pooled) => {
        $crate::server::on_each!($test: sqlite Sqlite, redis Redis, postgres Postgres, pgbouncer PgBouncer);
    };
    ($test:ident: servers) => {
        $crate::server::on_each!($test: redis Redis, postgres Postgres);
    };
    ($test:ident: $($name:ident $kind:ident),*) => {
        mod $test {$(
            #[test]
            fn $name() {
                super::$test($crate::server::Kind::$kind);
            }
        )*}
    };
}

pub(crate) use on_each;
