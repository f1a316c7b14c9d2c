//! The tests of the whole compiler, in one binary so that it is linked once.

mod allocation;
mod analysis;
mod bitcode;
mod cli;
mod control_flow;
mod examples;
mod explain;
mod faults;
mod golden;
mod hardware_rules;
mod harness;
mod legalize;
mod limits;
mod link;
mod linkage;
mod manual;
mod operations;
mod prepare;
mod processors;
mod quality;
mod random;
mod reading;
mod round_trip;
mod run;
mod symbols;
mod workloads;
