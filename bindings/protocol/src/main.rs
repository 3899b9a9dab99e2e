//! Prints the protocol's TypeScript types. `scripts/build-web` runs this.

fn main() {
    print!("{}", logkeel_protocol::typescript());
}
