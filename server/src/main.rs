use std::process::ExitCode;

// Saves a quarter of the CPU that a page takes, as the executor allocates for every field.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    feedloom::cli::run().await
}
