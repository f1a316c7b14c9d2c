//! Runs the IR thread by thread.
