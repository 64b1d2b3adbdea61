//! Expressions in their stored form, against what PostgreSQL's manual says of each.

use super::*;
use serde_json::{Value, json};

fn text(text: &str) -> Value {
    json!([{"literal": text}, {"text": {"max_length": null, "padded": false, "folds": false}}, []])
}

fn int(number: i32) -> Value {
    json!([{"literal": number.to_string()}, {"integer": {"bits": 32, "signed": true}}, []])
}

fn null() -> Value {
    json!(["null", "other", []])
}

/// The result has its first operand's type.
fn node(kind: &str, word: &str, operands: &[Value]) -> Value {
    json!([{kind: word}, operands[0][1], operands])
}

fn eval(expr: &Value) -> String {
    let expr: Expr = serde_json::from_str(&expr.to_string()).unwrap();
    match Scope::of(Engine::Sqlite, &[]).eval(&expr) {
        Ok(Datum::Null) => "null".into(),
        Ok(value) => value.text(&expr.ty).unwrap_or_else(|violation| violation.reason),
        Err(violation) => violation.reason,
    }
}

#[test]
fn functions_follow_postgres_at_their_edges() {
    let decimal = |digits| json!([{"literal": digits}, {"decimal": null}, []]);
    for (function, arguments, expected) in [
        ("substr", vec![text("héllo"), int(0), int(3)], "hé"),
        ("substr", vec![text("héllo"), int(1), int(-1)], "a substring's length is negative"),
        ("substr", vec![text("héllo"), null()], "null"),
        ("left", vec![text("héllo"), int(-2)], "hél"),
        ("right", vec![text("héllo"), int(-2)], "llo"),
        ("lpad", vec![text("hi"), int(5), text("xy")], "xyxhi"),
        ("rpad", vec![text("hello"), int(2)], "he"),
        ("btrim", vec![text("xyaxy"), text("yx")], "a"),
        ("replace", vec![text("ab"), text(""), text("x")], "ab"),
        ("split_part", vec![text("a,b,c"), text(","), int(-1)], "c"),
        ("upper", vec![text("straße")], "STRAßE"),
        ("octet_length", vec![text("é")], "2"),
        ("concat", vec![null(), text("a")], "a"),
        ("concat_ws", vec![text("-"), text("a"), null(), text("b")], "a-b"),
        ("concat_ws", vec![null(), text("a")], "null"),
        ("nullif", vec![int(1), null()], "1"),
        ("greatest", vec![int(1), null(), int(2)], "2"),
        ("abs", vec![int(i32::MIN)], "the number is out of range"),
        ("round", vec![decimal("-2.45"), int(1)], "-2.5"),
        ("floor", vec![decimal("-2.1")], "-3"),
    ] {
        assert_eq!(eval(&node("function", function, &arguments)), expected, "{function}");
    }
}

#[test]
fn an_operand_that_is_not_needed_is_no_violation() {
    let failing = node("operator", "/", &[int(1), int(0)]);
    assert_eq!(eval(&failing), "division by zero");
    assert_eq!(eval(&node("function", "coalesce", &[null(), int(7), failing.clone()])), "7");
    let (failing, no) =
        (node("operator", "=", &[failing, int(1)]), node("operator", ">", &[int(1), int(2)]));
    assert_eq!(eval(&node("operator", "and", &[failing.clone(), no.clone()])), "false");
    assert_eq!(eval(&node("operator", "or", &[failing, no])), "division by zero");
}

#[test]
fn a_damaged_plan_is_a_violation_and_no_panic() {
    use eventpact_wire::Word;
    for function in eventpact_wire::plan::Function::ALL {
        let result = eval(&json!([{"function": function}, "bool", []]));
        assert!(["", "null", &ill_typed().reason].contains(&&*result), "{function}: {result}");
    }
}
