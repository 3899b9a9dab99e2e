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
            // `LISTEN` would stay behind in a session that other clients get, and tell this one nothing.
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

/// Whether `client` always gets the same process of the server, and a second client another. A pooler
/// in transaction mode gives both the one that was used last, or gives each in turn.
///
/// A busy pooler may pass by chance. Its followers then notice commits a second late at most.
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
