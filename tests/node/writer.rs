//! A Rust process for `processes.test.js`: `writer LOCATION COUNT` appends that many numbered events to `chat`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let chat = logkeel::open(&arguments[1]).wait()?.session("chat")?;
    for n in 0..arguments[2].parse::<u32>()? {
        chat.append(&("rust", n)).wait()?;
    }
    Ok(())
}
