//! The commands, their settings, and opening a store.

mod commands;
mod migrations;
mod settings;
