//! `sync`.

use std::time::Duration;

use logkeel::Error;
use logkeel::sync::{Conflict, Device, Hub, MEDIA_TYPE, Report, Round};

use crate::args::Sync;
use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::{Output, counted};
use crate::progress::Measure;

/// How long one request may take. It has at most 4 MiB.
const REQUEST_TIMEOUT: Duration = Duration::from_mins(2);
/// The first answer lists the hub's sessions, so it may be larger than a request can be.
const LARGEST_ANSWER: u64 = 1 << 30;

enum Transport<'a> {
    /// The hub runs in this process.
    Direct(Hub),
    Http {
        agent: ureq::Agent,
        url: &'a str,
        token: Option<&'a str>,
    },
}

pub(crate) fn sync(store: &Location, args: &Sync, output: &mut Output) -> Result {
    let transport = Transport::to_hub(store, args)?;
    let mut device = Device::new(&store.open()?);
    device = args.newest.into_iter().fold(device, Device::newest);
    device = if args.ids.is_empty() { device } else { device.sessions(&args.ids) };
    device = if args.secrets { device.secrets() } else { device };
    let mut round = if args.dry_run { device.dry_run() } else { device }.round();
    let progress = output.start_work("Syncing", &Measure::SessionsOfTotal);
    let mut run = || {
        while let Some(request) = round.next_request().wait()? {
            let Report { done, total, .. } = round.report();
            progress.update(|bar| {
                bar.set_len(total);
                bar.set_pos(done);
            });
            round.receive(transport.send(request, output)?);
        }
        Ok(())
    };
    let result: Result = run();
    output.end_work();
    let report = round.report();
    report.conflicts.iter().for_each(|conflict| output.note(describe(conflict)));
    report
        .deferred
        .iter()
        .for_each(|id| output.note(format_args!("{id}: it is left for a later sync")));
    for problem in &report.problems {
        let place =
            problem.session.as_ref().map_or(format!("{}: ", problem.folder), |_| String::new());
        output.problem(format_args!("{place}{}", Failure::from(problem.error.clone())));
    }
    result?;
    output.item(&report, || summary(&report, args.dry_run))
}

impl<'a> Transport<'a> {
    fn to_hub(store: &Location, args: &'a Sync) -> Result<Self> {
        let scheme =
            |url: &str| url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        let Some(url) = args
            .hub
            .to_str()
            .filter(|url| matches!(scheme(url).as_deref(), Some("http" | "https")))
        else {
            if store.is(&args.hub, args.hub_namespace.as_deref()) {
                return Err(Failure::Refused("a store can't be its own hub".into()));
            }
            let root = store.with_options(&args.hub).wait()?;
            let hub = Hub::new(
                &args
                    .hub_namespace
                    .as_ref()
                    .map_or(Ok(root.clone()), |name| root.namespace(name))?,
            );
            return Ok(Self::Direct(hub.secrets()));
        };
        if args.hub_namespace.is_some() {
            return Err(Failure::Refused(
                "a hub at an http(s) URL chooses the namespace itself".into(),
            ));
        } else if !cfg!(feature = "https") && scheme(url).as_deref() == Some("https") {
            return Err(Failure::Refused(
                "an https URL needs logkeel built with its https feature".into(),
            ));
        }
        // A redirect could send the store's data, or the token, to another host.
        let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0);
        #[cfg(feature = "https")]
        let config = config.tls_config(
            ureq::tls::TlsConfig::builder()
                .root_certs(ureq::tls::RootCerts::PlatformVerifier)
                .build(),
        );
        let agent = config.timeout_global(Some(REQUEST_TIMEOUT)).build().into();
        Ok(Self::Http { agent, url, token: args.token.as_deref() })
    }

    fn send(&self, request: Vec<u8>, output: &mut Output) -> Result<Vec<u8>> {
        match self {
            Self::Direct(hub) => {
                let answer = hub.answer(request).wait()?;
                answer
                    .failures
                    .iter()
                    .for_each(|failure| output.note(format_args!("on the hub: {failure}")));
                Ok(answer.body)
            }
            Self::Http { agent, url, token } => {
                let post =
                    token.iter().fold(agent.post(*url).content_type(MEDIA_TYPE), |post, token| {
                        post.header("authorization", format!("Bearer {token}"))
                    });
                let unreachable =
                    |error| Error::unreachable(format_args!("the hub gave no answer ({error})"));
                let mut response = post.send(&request[..]).map_err(unreachable)?;
                let body = response
                    .body_mut()
                    .with_config()
                    .limit(LARGEST_ANSWER)
                    .read_to_vec()
                    .map_err(unreachable)?;
                match response.status().as_u16() {
                    200 => Ok(body),
                    status => Err(Round::http_error(status, &body).into()),
                }
            }
        }
    }
}

fn describe(Conflict { session, actor, kind, name, value, copy, branch, .. }: &Conflict) -> String {
    let owner = session.as_ref().map_or_else(
        || format!("actor {:?}", actor.as_deref().unwrap_or_default()),
        |id| format!("session {id}"),
    );
    let changed = format!("{owner}: both sides changed the {kind} {name:?}, and the hub's stays");
    match (branch, copy, value) {
        (Some(branch), ..) => format!(
            "{owner}: both sides wrote to it, so what was written here is now the branch {branch}"
        ),
        (_, Some(copy), _) => format!("{changed}; this store's is kept as {copy:?}"),
        (.., Some(value)) if *kind != "env" => {
            format!("{changed}; this store's was {}", value.raw())
        }
        _ => changed,
    }
}

fn summary(report: &Report, is_dry_run: bool) -> String {
    let Report { sent, received, records_sent, records_received, erasures, .. } = *report;
    let erasures = if erasures > 0 {
        format!(", and {}", counted(erasures, "erasure"))
    } else {
        String::new()
    };
    let [sent, received] = [sent, received].map(|count| counted(count, "session"));
    if report.sent + report.received + report.erasures == 0 {
        let is_all = report.problems.is_empty() && report.deferred.is_empty();
        if is_all { "Already in step." } else { "Nothing else differs." }.into()
    } else if is_dry_run {
        format!("Would send changes to {sent}, and receive changes to {received}{erasures}.")
    } else {
        let [records_sent, records_received] =
            [records_sent, records_received].map(|count| counted(count, "record"));
        format!(
            "Sent changes to {sent} ({records_sent}), and received changes to {received} ({records_received}){erasures}."
        )
    }
}
