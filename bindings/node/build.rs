//! Sets the linker arguments that an addon needs.

fn main() {
    napi_build::setup();
}
