//! The options that choose sessions, for `ls` and `search`.

use jiff::tz::TimeZone;
use logkeel::op::List;
use logkeel::{Json, Timestamp};

#[derive(Debug, clap::Args)]
pub(crate) struct Filters {
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,

    /// Only those that this actor owns
    #[arg(long, value_name = "NAME")]
    pub(crate) actor: Option<String>,

    /// Only this team's
    #[arg(long, value_name = "NAME")]
    pub(crate) team: Option<String>,

    /// Only those with this tag; repeat it to need several
    #[arg(long = "tag", value_name = "TAG")]
    pub(crate) tags: Vec<String>,

    /// Only those created at or after this: the start of a date, an RFC 3339 time or epoch seconds
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) created_after: Option<Timestamp>,

    /// Only those created at or before this
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) created_before: Option<Timestamp>,

    /// Only those last active at or after this
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) active_after: Option<Timestamp>,

    /// Only those last active at or before this
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) active_before: Option<Timestamp>,

    /// Only the forks and subagents of this session
    #[arg(long, value_name = "ID")]
    pub(crate) parent: Option<String>,

    /// Only those whose custom values include each member of this JSON object
    #[arg(long, value_name = "JSON", value_parser = Json::from_raw)]
    pub(crate) custom: Option<Json>,
}

impl Filters {
    pub(crate) fn apply(&self, list: List) -> List {
        let mut list = self.agent.iter().fold(list.tags(&self.tags), List::agent);
        list = self.actor.iter().fold(list, List::actor);
        list = self.team.iter().fold(list, List::team);
        list = self.created_after.into_iter().fold(list, List::created_after);
        list = self.created_before.into_iter().fold(list, List::created_before);
        list = self.active_after.into_iter().fold(list, List::active_after);
        list = self.active_before.into_iter().fold(list, List::active_before);
        list = self.parent.iter().fold(list, List::parent);
        self.custom.iter().fold(list, List::custom_members)
    }
}

type Parsed = Result<Timestamp, Box<dyn std::error::Error + Send + Sync>>;

/// [`time`], except that a date stands for its last moment.
pub(super) fn end_of_time(text: &str) -> Parsed {
    let is_date = text.len() == "2030-01-31".len() && text.contains('-');
    if is_date { time(&format!("{text}T23:59:59.999999999")) } else { time(text) }
}

/// A date or a time with no offset is in the user's zone.
pub(super) fn time(text: &str) -> Parsed {
    if let Ok(seconds) = text.parse() {
        // As seconds those would be before 1973. They are more likely a year, or a date with no hyphens.
        if [4, 6, 8].contains(&text.len())
            && ["19", "20", "21"].iter().any(|century| text.starts_with(century))
        {
            return Err("write a date like 2030-01-31".into());
        }
        return Ok(Timestamp::from_secs_f64(seconds)?);
    }
    let local = |_| TimeZone::system().to_timestamp(text.parse()?);
    let instant: jiff::Timestamp = text.parse().or_else(local)?;
    Ok(Timestamp::from_duration(instant.as_duration().try_into().unwrap_or_default()))
}
