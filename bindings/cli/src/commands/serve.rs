//! `serve`.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use futures_util::{StreamExt, stream};
use logkeel::limits::SYNC_MESSAGE_BYTES;
use logkeel::sync::{Answer, Hub, MEDIA_TYPE};
use logkeel::wire::Object;
use logkeel::{Error, Feed};
use subtle::ConstantTimeEq;
use tokio::time::{sleep, timeout};
use tower_http::cors::CorsLayer;

use crate::args::Serve;
use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::{Output, harmless, note_from_anywhere};

const HEARTBEAT: Duration = Duration::from_secs(15);
/// News end after this long. The device then asks again, and looks for any change whose hint was lost.
const LONGEST_NEWS: Duration = Duration::from_mins(10);
const LONGEST_BODY_WAIT: Duration = Duration::from_mins(2);

struct Server {
    hub: Hub,
    authorization: String,
    origins: Vec<HeaderValue>,
}

pub(crate) fn serve(store: &Location, args: &Serve, output: &mut Output) -> Result {
    let hub = args.account.as_deref().into_iter().fold(Hub::new(&store.open()?), Hub::account);
    let hub = if args.secrets { hub.secrets() } else { hub };
    let server = Server {
        hub,
        authorization: format!("Bearer {}", args.token),
        origins: args.origins.clone(),
    };
    let cors = CorsLayer::new()
        .allow_origin(args.origins.clone())
        .allow_methods([Method::POST])
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE])
        .max_age(Duration::from_hours(2));
    let app = Router::new().fallback_service(post(answer).with_state(Arc::new(server))).layer(cors);

    let failed =
        |error: io::Error| Failure::Refused(format!("can't serve on {}: {error}", args.listen));
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let listener = runtime.block_on(tokio::net::TcpListener::bind(args.listen)).map_err(failed)?;
    let url = format!("http://{}", listener.local_addr().map_err(failed)?);
    output.item(&Object(&[("url", &url)]), || format!("Serving {store} at {url}"))?;
    output.flush()?;
    if !args.listen.ip().is_loopback() {
        output.note("other machines can connect, and nothing is encrypted: the token and all data travel in clear");
    }
    // Small answers would otherwise wait for the acknowledgement of the one before.
    let listener =
        axum::serve::ListenerExt::tap_io(listener, |connection| drop(connection.set_nodelay(true)));
    runtime.block_on(axum::serve(listener, app).into_future()).map_err(failed)
}

async fn answer(State(server): State<Arc<Server>>, request: Request) -> Response {
    let headers = request.headers();
    // CORS only keeps another origin from reading the answer, so such a request is refused too.
    if headers.get(header::ORIGIN).is_some_and(|origin| !server.origins.contains(origin)) {
        let mut refusal = Answer::refusing(Error::unauthorized(
            "the hub doesn't answer this origin; give it to --origin",
        ));
        refusal.status = StatusCode::FORBIDDEN.as_u16();
        return respond(refusal);
    }
    let given = headers.get(header::AUTHORIZATION).map(HeaderValue::as_bytes).unwrap_or_default();
    if !bool::from(given.ct_eq(server.authorization.as_bytes())) {
        return respond(Answer::refusing(Error::unauthorized("the hub refused the token")));
    }
    respond(
        match timeout(LONGEST_BODY_WAIT, to_bytes(request.into_body(), SYNC_MESSAGE_BYTES)).await {
            Ok(Ok(body)) => server.hub.answer(body).await.unwrap_or_else(Answer::refusing),
            // The other cause is a connection that broke off, which gets no answer at all.
            Ok(Err(_)) => Answer::too_large(),
            Err(_) => return StatusCode::REQUEST_TIMEOUT.into_response(),
        },
    )
}

fn respond(mut answer: Answer) -> Response {
    answer.failures.iter().for_each(report);
    let status = StatusCode::from_u16(answer.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let media_type = if status.is_success() { MEDIA_TYPE } else { "application/json" };
    let body = answer.take_news().map_or_else(|| answer.body.into(), with_heartbeats);
    (
        status,
        [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "no-store, no-transform")],
        body,
    )
        .into_response()
}

fn with_heartbeats(news: Feed<Vec<u8>>) -> Body {
    let lines = stream::unfold(news, async |mut news| {
        let next =
            timeout(HEARTBEAT, news.try_next()).await.unwrap_or_else(|_| Ok(Some(b"\n".into())));
        Some((next.inspect_err(report).transpose()?, news))
    });
    Body::from_stream(lines.take_until(sleep(LONGEST_NEWS)))
}

fn report(failure: &Error) {
    note_from_anywhere(&harmless(&failure.to_string()));
}
