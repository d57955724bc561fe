//! Drives the built command as a user would. One test binary, since each would link Arrow again.

mod audit;
mod causes;
mod check;
mod compare;
mod contract;
mod exports;
mod files;
mod gates;
mod help;
mod init;
mod layouts;
mod limits;
mod manual;
mod merge;
mod outputs;
mod parity;
mod retry;
mod routes;
mod rules;
mod s3;
mod schema;
mod shard;
mod sheets;
mod strict;
mod survey;
mod workdir;
