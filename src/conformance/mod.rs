//! The tests that every [`Backend`] must pass, written once.
//!
//! [`conformance_cases!`](crate::conformance_cases) hands the name of each case to a macro of yours,
//! which makes a test that calls [`run`]. A case fails by panicking.
//!
//! ```no_run
//! use logkeel_core::{Timestamp, backend::Memory, conformance, conformance_cases};
//!
//! macro_rules! tests {
//!     ($($case:ident)*) => {$(
//!         #[test]
//!         fn $case() {
//!             let storage = Memory::with_clock(|| Timestamp::from_millis(1_800_000_000_000));
//!             pollster::block_on(conformance::run(stringify!($case), move || storage.clone()));
//!         }
//!     )*};
//! }
//! conformance_cases!(tests);
//! ```

mod actors;
mod append;
mod archive;
mod attachments;
mod backend;
mod branches;
mod connection;
mod contention;
mod cost;
mod damage;
mod documents;
mod drafts;
mod follow;
mod history;
mod import;
mod info;
mod labels;
mod listing;
mod namespaces;
mod read;
mod repair;
mod retry;
mod rig;
mod search;
mod sessions;
mod sync;
mod trim;
mod turns;
mod watched;

use alloc::{boxed::Box, sync::Arc};
use core::pin::Pin;

use self::rig::Rig;
#[allow(clippy::wildcard_imports, reason = "the cases are listed once, in the macro below")]
use self::{
    actors::*, append::*, archive::*, attachments::*, backend::*, branches::*, connection::*,
    contention::*, cost::*, damage::*, documents::*, drafts::*, follow::*, history::*, import::*,
    info::*, labels::*, listing::*, namespaces::*, read::*, repair::*, retry::*, search::*,
    sessions::*, sync::*, trim::*, turns::*,
};
use crate::backend::Backend;

/// Calls the given macro with the name of every [conformance](crate::conformance) case.
#[macro_export]
macro_rules! conformance_cases {
    ($callback:ident) => {
        $callback! {
            spans_are_cut_to_the_object
            a_commit_is_all_or_nothing
            generations_are_never_reused
            folders_list_and_remove_their_own_objects
            a_rename_publishes_staged_bytes
            a_large_log_reads_back_after_any_cut

            numbering_goes_on_after_reopening
            event_text_comes_back_unchanged
            the_stored_bytes_are_the_documented_ones
            bad_events_change_nothing
            expect_guards_an_append
            appends_that_share_a_commit_stay_separate
            racing_writers_lose_nothing
            appends_to_many_sessions_at_once_each_get_their_own_result
            one_of_several_racing_expects_wins
            a_busy_writer_starves_no_other

            a_missing_session_reads_as_empty
            pages_join_without_gap_or_repeat
            a_cursor_checks_its_history
            a_stream_notices_a_rewritten_log
            tails_are_exact
            paging_backward_reaches_the_start
            a_misfit_event_is_an_error_of_its_record

            a_torn_tail_is_left_out_then_set_aside
            a_whole_last_line_needs_no_newline
            damage_fails_a_read_but_not_a_salvage
            a_damaged_seq_is_never_reused
            setting_aside_exposes_no_more_to_be_torn
            a_stray_line_hides_no_record
            lines_of_other_programs_join_the_chain
            a_newer_format_is_refused
            a_migration_shuts_out_open_handles

            ids_that_differ_only_in_case_stay_apart
            the_list_is_newest_first_and_paged
            one_damaged_session_hides_no_other
            delete_removes_everything
            a_late_append_cannot_revive_a_session
            a_stale_handle_cannot_delete_its_sessions_successor
            a_read_only_store_refuses_writes

            pages_of_the_list_follow_every_kind_of_write
            a_page_of_the_list_reads_few_sessions_if_there_is_an_index
            the_list_filters_by_custom_parent_and_activity
            an_actors_sessions_are_found_however_they_became_theirs
            filters_cost_what_they_find_if_there_are_labels
            a_live_page_is_filled_up_again
            a_later_live_page_is_filled_up_when_a_session_rises

            an_import_is_whole_or_absent
            an_import_can_replace_and_carry_info
            an_imported_log_keeps_its_cursors
            a_file_imports_the_same_however_it_was_saved
            a_bad_line_is_named_or_skipped
            records_that_share_a_line_are_all_imported
            an_empty_file_and_cr_line_ends_are_refused_by_name

            info_is_set_and_cleared_field_by_field
            a_bad_change_of_info_changes_nothing
            writers_of_different_fields_undo_nothing
            the_list_filters_and_brings_a_document
            only_clean_up_removes_what_has_expired
            clean_up_spares_a_session_written_meanwhile
            every_write_puts_off_expiry_whatever_its_records_time

            documents_have_any_name_and_keep_their_text
            a_version_check_guards_a_document
            an_update_is_whole_or_absent
            replacing_goes_on_numbering_and_makes_cursors_stale
            an_emptied_log_remembers_its_numbering

            facts_merge_by_id
            facts_come_by_priority_across_actors
            relationships_come_back_unchanged
            erasing_removes_all_of_one_actor_and_no_more
            erasing_notices_sessions_that_join_or_leave
            an_actor_is_erased_under_every_agent_at_once

            a_trim_keeps_cursors_and_leaves_a_trace
            a_trim_goes_by_bytes_or_age_and_keeps_the_last_record
            a_trim_of_any_size_removes_whole_turns
            a_trim_loses_no_append_that_comes_meanwhile
            a_cap_trims_as_it_goes_at_a_flat_cost

            a_repeated_append_is_stored_once
            keys_last_a_thousand_records_and_cost_no_reading
            a_key_goes_with_its_record

            a_tail_of_any_size_has_whole_turns
            a_tail_by_turns_reads_about_what_it_gives

            a_rewind_or_a_fork_can_cut_anywhere
            a_rewind_edits_in_one_commit
            a_fork_has_its_parents_past_and_its_own_future
            a_fork_cannot_outlive_an_erasure

            a_kept_branch_is_read_and_switched_to_with_its_old_cursors
            a_branch_of_a_branch_keeps_what_it_needs
            a_trim_removes_the_branches_it_passes_but_not_what_a_replace_kept
            branches_go_along_in_a_fork_and_an_archive
            a_search_looks_in_branches_if_it_is_asked
            a_damaged_branch_is_found_and_repaired_and_spoils_nothing_else
            keeping_and_switching_cost_what_leaves_and_enters

            committing_a_draft_leaves_only_its_final_events
            a_drafts_commit_minds_its_history_and_its_key
            an_interrupted_draft_keeps_its_chunks
            one_of_several_racing_drafts_starts
            a_failed_chunk_reaches_the_writer_and_is_stored_once
            a_writer_whose_lock_lapsed_gives_way
            a_drafts_follower_sees_each_chunk_once
            clean_up_spares_a_running_draft

            a_lock_has_one_holder_and_asking_takes_none
            hints_tell_of_other_connections_commits
            a_follower_has_no_gap_or_repeat
            a_slow_follower_reads_only_what_it_takes
            a_follower_waits_for_a_newline_and_a_batchs_end
            a_follower_is_told_when_its_history_goes
            a_live_list_changes_with_the_store

            an_attachment_is_stored_once_and_with_its_event
            an_altered_attachment_is_refused_until_it_is_stored_again

            search_finds_titles_and_values_across_sessions
            search_reads_no_further_than_it_is_asked

            an_archive_moves_a_whole_store_unchanged
            a_cut_or_altered_archive_leaves_no_half_session
            an_archive_is_known_in_any_encoding_and_only_by_its_form
            an_export_after_a_cursor_extends_a_copy
            an_export_outlasts_changes_and_damage
            an_imported_actor_gains_facts_and_loses_none
            syncing_both_ways_keeps_secrets_and_the_later_document
            copies_that_changed_different_things_both_get_both
            what_a_dead_import_staged_is_cleaned_up

            everything_travels_to_a_hub_and_on_to_a_device
            copies_that_parted_both_keep_both_histories
            a_round_costs_what_has_changed
            a_device_hears_of_a_write_by_another_connection_to_the_hub

            a_repair_keeps_every_good_record_under_its_own_seq
            a_large_repaired_log_seeks_trims_and_travels
            a_repair_believes_checksums_before_numbers
            a_repair_can_accept_an_edited_line
            a_record_after_a_run_of_nuls_is_salvaged_and_kept
            a_check_finds_each_damaged_object_and_changes_nothing

            an_operation_that_keeps_losing_races_times_out
            an_erasure_ends_beside_a_steady_writer
            an_export_ends_beside_a_steady_writer
            a_slow_export_ends_though_a_cap_trims_under_it
            a_large_trim_ends_beside_a_steady_writer
            a_fork_ends_beside_a_steady_writer

            namespaces_of_any_name_keep_the_same_ids_apart
            a_namespace_has_large_writes_drafts_and_followers_of_its_own
            a_removed_namespace_is_gone_and_its_handles_are_deleted
            no_write_outlives_the_removal_of_its_namespace
            the_roots_export_check_and_expiry_cover_its_namespaces
            a_namespace_outlives_damage_to_its_marker
            a_namespace_costs_what_it_holds
            the_first_namespace_raises_the_format_even_if_it_is_interrupted

            a_lost_commit_is_stored_once
            a_lost_append_is_settled_across_a_restart

            cost_does_not_grow_with_the_log
            each_operation_keeps_to_its_calls_and_bytes
        }
    };
}

/// Runs one case. Each call of `connect` must give a new connection to the same storage, which
/// starts empty.
///
/// # Panics
///
/// If the case fails, or there is none of that name.
pub async fn run<B: Backend>(case: &str, connect: impl Fn() -> B + 'static) {
    run_shared(case, move || Arc::new(connect())).await;
}

/// [`run`], for a backend that is chosen at run time.
///
/// # Panics
///
/// If the case fails, or there is none of that name.
pub async fn run_shared(case: &str, connect: impl Fn() -> Arc<dyn Backend> + 'static) {
    start(case, &Rig::new(Box::new(connect))).await;
}

/// This is neither generic nor `async`, so that the cases are compiled once, here, and not in each crate that runs them.
#[inline(never)]
fn start<'a>(case: &str, rig: &'a Rig) -> Pin<Box<dyn Future<Output = ()> + 'a>> {
    macro_rules! dispatch {
        ($($name:ident)*) => {
            match case {
                $(stringify!($name) => Box::pin($name(rig)),)*
                _ => panic!("there is no conformance case named {case}"),
            }
        };
    }
    conformance_cases!(dispatch)
}
