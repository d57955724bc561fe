//! Drives the built command as a user would. One test binary, since each would link Arrow again.

mod audit;
mod causes;
mod check;
mod compare;
mod contract;
mod exports;
mod files;
mod help;
mod init;
mod layouts;
mod limits;
mod manual;
mod merge;
mod retry;
mod rules;
mod s3;
mod schema;
mod shard;
mod strict;
mod workdir;
