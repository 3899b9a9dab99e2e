//! Prints the protocol's TypeScript types. `scripts/build` runs this.

fn main() {
    print!("{}", logkeel_protocol::typescript());
}
