//! The HTML report, as a real browser lays it out.

mod support;

use std::process::Command;

use serde_json::{Value, json};
use support::run;

/// Measures the page, and leaves the result in its title.
const PROBE: &str = "<script>
const box = element => element.getBoundingClientRect();
const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
const figures = [...document.querySelectorAll('details[open] svg')].map(svg => [box(svg), [...svg.querySelectorAll('text')].map(box)]);
const colour = selector => getComputedStyle(document.querySelector(selector)).fill;
document.title = JSON.stringify({
  figures: figures.length,
  overlaps: figures.flatMap(([, texts]) => texts.filter((a, i) => texts.slice(0, i).some(b => meet(a, b)))).length,
  clipped: figures.flatMap(([frame, texts]) => texts.filter(text => text.left < frame.left || text.right > frame.right)).length,
  highlighted: colour('.bound.marked') != colour('.title'),
  overflows: document.documentElement.scrollWidth > innerWidth,
  requests: performance.getEntriesByType('resource').length,
  dark: Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)) < 128,
});
</script>";

#[test]
#[ignore = "needs `chromium` on the PATH"]
fn conflicts_are_drawn_legibly_in_light_and_dark() {
    let report = run(".".as_ref(), "check examples --output-format html").stdout;
    let errors = run(".".as_ref(), "check examples").stdout.matches("error[").count();
    // The page forbids scripts, so the probe needs leave.
    let probed = report
        .replace("default-src 'none'", "script-src 'unsafe-inline'")
        .replace("</body>", &format!("{PROBE}</body>"));
    let folder = support::folder(&[("report.html", &probed)]);
    for (scheme, is_dark) in [(1, false), (0, true)] {
        let mut browser = Command::new("chromium");
        browser.args([
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ]);
        browser.args([
            "--disable-quic",
            "--window-size=1200,900",
            "--dump-dom",
            &format!("--blink-settings=preferredColorScheme={scheme}"),
        ]);
        browser
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .arg(folder.path().join("report.html"));
        if Command::new("id").arg("-u").output().is_ok_and(|user| user.stdout == b"0\n") {
            browser.arg("--no-sandbox");
        }
        let page = String::from_utf8(browser.output().unwrap().stdout).unwrap();
        let measured: Value = serde_json::from_str(
            page.split("<title>").nth(1).unwrap().split("</title>").next().unwrap(),
        )
        .unwrap();
        let expected = json!({"figures": errors, "overlaps": 0, "clipped": 0, "highlighted": true, "overflows": false, "requests": 0, "dark": is_dark});
        assert_eq!(measured, expected);
    }
}
