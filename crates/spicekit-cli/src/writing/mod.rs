//! Guarded writing: bringing a generated folder in line with a plan, and losing nothing.
//!
//! One rule decides everything: a file is replaced or removed only if its bytes are known to be
//! generated. The work has two halves, both under a [`Lock`].
//!
//! [`inspect`] only reads. It lists the folder, and collects the digests that the manifest and the
//! intent of an unfinished run vouch for. A file with another digest gets a second chance, since
//! a merge by git also changes generated files (see `provenance`). What is still unexplained, and
//! whatever else stands in the way, becomes a [`Refusal`].
//!
//! [`steps`] then turns the changes into a list of single file operations:
//!
//! 1. Store the *intent*: for each path, every digest that it may hold from now on.
//! 2. Remove obsolete files, and the folders that this empties. Removing first lets a name change
//!    its case, or change between file and folder.
//! 3. Write each file beside its place, sync it, and rename it there.
//! 4. Sync the folders, replace the manifest in the same way, and remove the intent.
//!
//! After any prefix of that list, every generated file has a digest that the manifest or the intent
//! holds. So the next run owns them all, whatever it plans, and needs no separate recovery.

mod backup;
mod conflict;
mod difference;
mod folder;
mod inspection;
mod lock;
mod portable_name;
mod provenance;
mod record;
mod refusal;
mod step;

pub use backup::back_up;
pub use difference::unified_diff;
pub use folder::Folder;
pub(crate) use folder::normalized;
pub use inspection::{Change, Inspection, Options, inspect};
pub use lock::Lock;
pub(crate) use portable_name::is_windows_device;
pub use refusal::{Reason, Refusal};
pub use step::{Step, steps};
