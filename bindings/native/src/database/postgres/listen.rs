//! Hearing of commits: by `LISTEN`, or behind a pooler that can't carry that, by polling.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::try_join;
use tokio_postgres::{AsyncMessage, Client};

use super::config::Settings;
use super::wire::connect;
use crate::database::fault::{Answer, Fault};
use crate::database::listeners::Listeners;

const POLL: Duration = Duration::from_millis(250);

pub(super) async fn listen(settings: &Settings, listeners: &Listeners) -> Answer<Infallible> {
    let (client, connection) = settings.server.connect(settings.tls.clone()).await?;
    let begin = async {
        if !has_own_session(&client, settings).await? {
            // Behind a pooler, `LISTEN` would stay on a server session that other clients get, and this
            // client would hear nothing. So poll instead.
            loop {
                listeners.unsure();
                tokio::time::sleep(POLL).await;
            }
        }
        client.batch_execute(&format!("LISTEN {}_changes", settings.prefix)).await?;
        listeners.unsure();
        Ok(())
    };
    let pass_on = async {
        let mut connection = pin!(connection);
        while let Some(message) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message? {
                listeners.tell(notification.payload());
            }
        }
        Err(Fault::Dropped("the connection was closed".into()))
    };
    try_join(begin, pass_on).await.map(|((), never)| never)
}

/// Whether `client` always gets the same server process, and a second client gets a different one. A pooler
/// in transaction mode instead gives both the most recently used process, or rotates through its processes.
///
/// A busy pooler may pass this test by chance. Followers then notice commits at most a second late.
async fn has_own_session(client: &Client, settings: &Settings) -> Answer<bool> {
    let (other, _task) = connect(settings).await?;
    let mut processes = Vec::new();
    for asker in [client, client, &other, client] {
        processes.push(
            asker.query_typed_one("SELECT pg_backend_pid()", &[]).await?.try_get::<_, i32>(0)?,
        );
    }
    Ok(matches!(processes[..], [a, b, others, c] if a == b && a == c && a != others))
}
