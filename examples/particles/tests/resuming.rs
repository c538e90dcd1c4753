//! Checkpoints, and runs in parts.

mod support;

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};
use support::*;

/// The files of a run, with the name that `flags` gives them.
fn files(name: &str) -> String {
    format!("--output {name}.data --rdf {name}.csv --picture {name}.svg")
}

#[test]
fn a_run_in_parts_has_the_bits_of_an_unbroken_one_on_any_devices() {
    for physics in [
        "--rebuild-every 7 --shift",
        "--thermostat langevin --temperature 1.5 --precision f32 --dt 0.004 --seed 3",
        "--thermostat nose-hoover --temperature 1.5 --damping 0.1",
    ] {
        let folder = Folder::with("in.data", &data("mixture-1000.data"));
        let flags = format!(
            "--input in.data {physics} --thermo 10 --msd --by-type --pressure-tensor --trajectory-every 15"
        );
        let whole = folder
            .rows(&format!("{flags} --steps 60 --trajectory whole.xyz {} --device cpu", files("whole")));
        let mut devices = device_flags().into_iter().cycle();
        let mut run = |flags: &str| {
            folder.rows(&format!("{flags} --checkpoint state {} {}", files("parts"), devices.next().unwrap()))
        };
        run(&format!("{flags} --steps 0 --trajectory parts.xyz"));
        // A job's script may repeat its flags, or leave them out.
        let parts = [
            run("--resume state --steps 23"),
            run(&format!("--resume state --steps 7 {flags}")),
            run("--resume state --steps 30"),
        ];
        let mut rows = parts.concat();
        rows.retain(|row| row[0] % 10.0 == 0.0);
        rows.dedup();
        assert_eq!(rows, whole, "{physics}");
        for ending in ["xyz", "data", "csv", "svg"] {
            assert!(
                folder.text(&format!("parts.{ending}")) == folder.text(&format!("whole.{ending}")),
                "{physics}: {ending}"
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn after_any_signal_it_goes_on_with_no_frame_lost_or_doubled() {
    pass_on_hang_ups();
    let flags = "--cells 4 --thermostat langevin --temperature 1 --thermo 3 --trajectory-every 2";
    let folder = Folder::with("unused", "");
    let mut next = format!("{flags} --trajectory parts.xyz --checkpoint-every 5");
    for (turn, signal) in ["KILL", "KILL", "USR1", "KILL", "HUP", "KILL"].into_iter().enumerate() {
        let mut command = folder.command(&format!("{next} --steps 1000000000 --checkpoint state"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.nth(2 + turn).is_some());
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{signal} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        lines.for_each(drop);
        assert_eq!(child.wait().unwrap().code(), (signal != "KILL").then_some(130));
        next = "--resume state".into();
    }
    let last = folder.rows("--resume state --steps 4").pop().unwrap();
    assert_eq!(
        folder.rows(&format!("{flags} --steps {} --trajectory whole.xyz", last[0])).pop().unwrap(),
        last
    );
    assert!(last[0] > 30.0 && folder.text("parts.xyz") == folder.text("whole.xyz"));
}

#[test]
#[cfg(target_os = "linux")]
fn under_nohup_a_hang_up_does_not_stop_it() {
    let (folder, mut nohup) = (Folder::with("unused", ""), Command::new("nohup"));
    let alone = folder.command("--cells 4 --steps 300 --thermo 1");
    nohup.arg(alone.get_program()).args(alone.get_args()).current_dir(folder.path(""));
    let mut child = nohup.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.next().is_some());
    Command::new("sh").args(["-c", &format!("kill -HUP {}", child.id())]).status().unwrap();
    assert_eq!((lines.count(), child.wait().unwrap().code()), (301, Some(0)));
}

#[test]
fn nothing_of_another_run_is_changed_or_lost_in_silence() {
    let folder = Folder::with("unused", "");
    folder.rows("--cells 4 --steps 10 --dt 0.004 --checkpoint state --trajectory t.xyz");
    assert_refused(
        folder.command("--resume state --dt 0.005").output().unwrap(),
        "the checkpoint has --dt 0.004, not 0.005",
    );
    assert_refused(
        folder.command("--resume state --shift").output().unwrap(),
        "the checkpoint has --shift false",
    );
    assert_refused(folder.command("--input state").output().unwrap(), "a checkpoint goes with --resume");

    fs::write(folder.path("t.xyz"), "another run's frames").unwrap();
    assert!(folder.log("--resume state --steps 5").contains("lacks the frames that came before"));
    assert_eq!(
        (folder.text("t.old-1.xyz"), folder.steps("t.xyz")),
        ("another run's frames".into(), vec![15])
    );
    assert!(folder.log("--cells 5 --steps 0 --checkpoint state").contains("state.old-1"));
    assert!(folder.log("--resume state.old-1 --steps 0").contains("256 atoms"));

    assert!(folder.log("--resume state.old-1 --steps 0 --checkpoint state").contains("state.old-2"));

    folder.rows("--cells 4 --steps 0 --dt 0.05 --checkpoint doomed");
    assert_refused(folder.command("--resume doomed --checkpoint doomed").output().unwrap(), "blown up");
    assert_eq!(folder.rows("--resume doomed --steps 0")[0][0], 0.0);
}

#[test]
fn frames_that_a_resumed_run_will_not_write_again_are_kept() {
    let folder = Folder::with("unused", "");
    for trajectory in ["t.xyz", "at-*.xyz"] {
        folder.rows(&format!(
            "--cells 4 --steps 15 --trajectory {trajectory} --trajectory-every 10 --checkpoint state"
        ));
        for steps in [25, 0, 10] {
            folder.rows(&format!("--resume state --steps {steps}"));
        }
    }
    assert_eq!([folder.steps("t.xyz"), folder.steps("t.old-1.xyz")], [vec![0, 10, 20, 25], vec![20, 30, 40]]);
    assert_eq!(folder.names()[..5], ["at-0.xyz", "at-10.xyz", "at-20.xyz", "at-25.xyz", "frames.old-1"]);
    assert_eq!(folder.steps("frames.old-1/at-40.xyz"), [40]);
}

#[test]
fn a_stored_checkpoint_goes_on_as_its_run_would_have() {
    let folder = Folder::with("in.data", &data("reports/avec-orthogonal.data"));
    fs::write(folder.path("state"), include_bytes!("data/version-1.checkpoint")).unwrap();
    let whole = folder.rows("--input in.data --thermostat nose-hoover --temperature 1 --msd --thermo 10 --steps 60 --rdf whole.csv");
    assert_tables(&folder.rows("--resume state --steps 30 --rdf parts.csv"), &whole[3..], "the rows");
    assert_tables(&table(&folder.text("parts.csv")), &table(&folder.text("whole.csv")), "g(r)");
}
