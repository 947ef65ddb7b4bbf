//! Which agent and which model gets each job.

use ap_testkit::Stage;
use serde_json::{Value, json};

use crate::support::{gated, plan, repo};

fn models(ap: &Stage, role: &str, task: &str) -> Vec<String> {
    ap.calls_to(role, task).into_iter().map(|call| call.model).collect()
}

fn with_three_models() -> Stage {
    let ap = repo();
    ap.configure("agent = 'scripted:strong'");
    ap.configure("[roles]\nlight = 'scripted:light'\nmiddle = 'scripted:middle'");
    ap
}

fn rated(mut plan: Value, complexities: &[&str]) -> Value {
    for (at, complexity) in complexities.iter().enumerate() {
        plan["tasks"][at]["complexity"] = json!(complexity);
    }
    plan
}

#[test]
fn any_role_can_have_its_own_agent_and_model() {
    let ap = repo();
    ap.add_agent("rival").add_agent("chosen").architect_plans(&gated("a", "true"));
    ap.configure("[roles]\nreviewer = 'rival'\nauditor = 'rival:large'");

    ap.ap(&["setup", "--yes", "--agent", "chosen", "--jobs", "1", "Write a"]).exits(0);

    let cast = ap.calls().into_iter().map(|call| [call.role, call.agent, call.model].join(" "));
    assert_eq!(
        cast.collect::<Vec<_>>(),
        ["architect chosen ", "implementer chosen ", "reviewer rival ", "auditor rival large"]
    );
}

#[test]
fn eco_mode_routes_by_complexity_and_moves_a_rejected_task_up() {
    let ap = with_three_models();
    let plan = gated("easy usual tough tricky", "true");
    ap.architect_plans(&rated(plan, &["simple", "normal", "hard", "simple"]));
    ap.implementer("tricky", "[ $AP_MODEL != strong ] || work");

    ap.ap(&["setup", "--yes", "--eco", "Write four files"]).exits(0);

    let got = |task| models(&ap, "implementer", task).join(" ");
    assert_eq!(
        ["easy", "usual", "tough", "tricky"].map(got),
        ["light", "middle", "strong", "light middle strong"]
    );
    let judges = ap.calls().into_iter().filter(|call| call.role != "implementer");
    assert!(judges.map(|call| call.model).eq(["strong"; 6]));
}

#[test]
fn eco_mode_gives_up_on_a_model_that_keeps_failing() {
    let ap = with_three_models();
    ap.implementer("*", "[ $AP_MODEL = light ] || work");

    let plan = rated(plan("a b c d"), &["simple"; 4]);
    ap.run_plan(&plan, &["--eco", "--jobs", "1", "--no-review"]).exits(0);

    assert_eq!(models(&ap, "implementer", "c"), ["light", "middle"]);
    assert_eq!(models(&ap, "implementer", "d"), ["middle"]);
}

#[test]
fn without_eco_mode_a_simple_task_gets_the_strong_model() {
    let ap = with_three_models();

    ap.run_plan(&rated(plan("a"), &["simple"]), &["--no-review"]).exits(0);

    assert_eq!(models(&ap, "implementer", "a"), ["strong"]);
}
