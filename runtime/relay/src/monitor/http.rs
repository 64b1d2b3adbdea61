//! `/health` and `/metrics`.

use super::{Monitor, Role};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::json;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

/// So that clients cannot take the files and the memory that delivery needs.
const CLIENTS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(5);

/// Answers for ever.
pub async fn serve(listener: TcpListener, monitor: Arc<Monitor>) {
    let places = Arc::new(Semaphore::new(CLIENTS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let monitor = monitor.clone();
        tokio::spawn(async move {
            let service = service_fn(|request| {
                std::future::ready(Ok::<_, Infallible>(answer(request.uri().path(), &monitor)))
            });
            let connection = http1::Builder::new()
                .keep_alive(false)
                .serve_connection(TokioIo::new(stream), service);
            tokio::time::timeout(PATIENCE, connection).await.ok();
            drop(place);
        });
    }
}

fn answer(path: &str, monitor: &Monitor) -> Response<String> {
    let (problems, role) = (monitor.problems(), { monitor.state().role });
    let is_healthy = problems.is_empty() && role != Role::Starting;
    let (status, kind, body) = match path {
        "/health" | "/healthz" => {
            let state = match role {
                Role::Starting => "starting",
                Role::Waiting => "waiting",
                Role::Active => "active",
            };
            let status = if is_healthy { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
            (
                status,
                "application/json",
                format!("{}\n", json!({ "state": state, "problems": problems })),
            )
        }
        "/metrics" => (
            StatusCode::OK,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
            monitor.metrics.text(role == Role::Active, is_healthy, monitor.lag_seconds()),
        ),
        _ => (StatusCode::NOT_FOUND, "text/plain", "there are /health and /metrics\n".into()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
