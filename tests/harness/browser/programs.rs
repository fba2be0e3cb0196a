//! Programs as a model would write them, run by `harness exec`.

use std::fs;

use super::site::Site;
use crate::binary::{Finished, Place};

fn run(site: &Site, program: &str) -> Finished {
    Place::new().exec_with(&[site.url.as_str()], program)
}

fn shop(program: &str) -> Finished {
    run(&Site::page(include_str!("pages/shop.html")), program)
}

/// The message of each statement, all of which must throw.
fn errors(site: &Site, statements: &[&str]) -> Vec<String> {
    let attempt = |statement| {
        format!("try {{ {statement}; console.log('held') }} catch (error) {{ console.log(error.message) }}\n")
    };
    let program: String = statements.iter().map(attempt).collect();
    let output = run(site, &format!("const soon = {{ timeout: 0 }};\n{program}")).exits(0).stdout;
    output.lines().take(statements.len()).map(String::from).collect()
}

/// `TODOMVC_RUNS=200` runs it that many times.
#[test]
fn the_todomvc_contract_passes_time_after_time() {
    let app = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/node_modules/todomvc/examples/vanillajs");
    let mut pages = vec![("/".to_owned(), fs::read_to_string(format!("{app}/index.html")).unwrap())];
    for folder in ["js", "bower_components/todomvc-common"] {
        for entry in fs::read_dir(format!("{app}/{folder}")).unwrap().flatten() {
            let text = fs::read_to_string(entry.path()).unwrap_or_default();
            pages.push((format!("/{folder}/{}", entry.file_name().display()), text));
        }
    }
    let site = Site::new(&pages.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
    let runs = std::env::var("TODOMVC_RUNS").unwrap_or("3".into());
    run(&site, &include_str!("programs/todomvc.js").replace("RUNS", &runs)).exits(0);
}

#[test]
fn each_typical_fault_is_told_from_its_correct_twin() {
    let site = Site::page(include_str!("pages/studio.html"));
    run(&site, include_str!("programs/twins.js")).exits(0).says("failed request GET /status/422: 422");
}

#[test]
fn a_tone_is_told_from_silence_and_autoplay_stays_locked() {
    run(&Site::page(include_str!("pages/sound.html")), include_str!("programs/sound.js")).exits(0);
}

#[test]
fn a_plain_read_sees_all_that_the_input_caused() {
    let site = Site::new(&[("/", include_str!("pages/settling.html")), ("/lazy.js", "say('Imported')")]);
    run(&site, include_str!("programs/settling.js")).exits(0);
}

#[test]
fn dialogs_files_pop_ups_and_webgl_work() {
    let popup = "<title>Pop-up</title><button onclick='window.close()'>Done</button>";
    let site = Site::new(&[("/", include_str!("pages/windows.html")), ("/popup", popup)]);
    run(&site, include_str!("programs/windows.js")).exits(0).says("alert dialog \"Welcome\" was accepted");
}

#[test]
fn the_clock_pauses_steps_and_outlives_a_reload() {
    run(&Site::page("<p>Time</p>"), include_str!("programs/clock.js")).exits(0);
}

#[test]
fn select_option_picks_from_a_radix_select_by_label_or_value() {
    let program = "page.goto('/widgets');
        for (const [choice, value] of [['Peru', 'pe'], ['no', 'no']]) {
          page.getByRole('combobox', { name: 'Country' }).selectOption(choice);
          expect(page.locator('#log').textContent()).toBe(value);
        }
        page.getByRole('combobox', { name: 'Country' }).selectOption('Chile', { timeout: 500 });";
    run(&super::parity::site(), program).exits(1).says("Controls there: option \"Norway\", option \"Peru\"");
}

#[test]
fn a_dialog_on_its_way_out_does_not_pass_for_open() {
    let program = "page.goto('/widgets');
        page.evaluate(() => document.styleSheets[0].insertRule('* { animation-duration: 1s !important }'));
        page.getByRole('button', { name: 'Edit' }).click();
        page.getByRole('button', { name: 'Done' }).click();
        expect(page.getByRole('dialog')).toBeVisible({ timeout: 0 });";
    run(&super::parity::site(), program).exits(1).says("toBeVisible: expected to be visible");
}

#[test]
fn a_button_can_be_a_card_and_its_icons_have_selectors_of_their_own() {
    let card =
        |name| format!("<button><h3>{name}</h3>Ideas<div role=button><i class=icon-bin>&nbsp;</i></div></button>");
    let program = "page.snapshot();
        expect(page.getByText('Haiku').closest()).toHaveText('HaikuIdeas');
        expect(page.locator('div:has(> .icon-bin)')).toHaveCount(2);";
    let site = Site::page(&format!("<div>{}{}</div>", card("Haiku"), card("Odes")));
    run(&site, program).exits(0).says("button (div:has(> .icon-bin))");
}

#[test]
fn a_snapshot_groups_cards_names_icons_and_folds_runs() {
    insta::assert_snapshot!(shop("page.snapshot()").exits(0).stdout);
}

#[test]
fn a_snapshot_shows_the_chosen_day_of_a_calendar() {
    let site = Site::page("<table role=grid><tr><td role=gridcell>1<td role=gridcell aria-selected=true>2</table>");
    run(&site, "page.snapshot()").exits(0).says(r#"row: "1", "2" [selected]"#);
}

#[test]
fn a_snapshot_of_a_long_table_is_capped_and_says_what_it_left_out() {
    let shown = shop("page.goto('/?5000'); page.snapshot()").exits(0).says("more row").says("Part 5000");
    assert!(shown.stdout.len() <= 8 * 1024);
}

#[test]
fn closest_finds_the_card_and_text_ignores_fields_and_spoken_copies() {
    let program = "expect(page.getByText('$40').closest().getByRole('heading')).toHaveText('Chair');
        expect(page.getByText('Part 2').closest()).toHaveText('Part 24');
        expect(page.getByText('Desk')).toHaveCount(1);
        expect(page.getByText('Lamp')).toHaveCount(0);";
    shop(program).exits(0);
}

#[test]
fn errors_say_what_was_there_instead() {
    let statements = [
        "page.getByRole('button', { name: 'Buy now' }).click(soon)",
        "page.getByRole('button', { name: 'Cart' }).click(soon)",
        "page.getByRole('button', { name: 'Buy' }).click(soon)",
        "page.getByText('Lamp').click(soon)",
        "page.locator('.product', { hasText: 'Sofa' }).getByRole('button').click(soon)",
        "page.getByText('Buy').last().click(soon)",
        "expect(page.locator('h3')).toHaveText(['Chair', 'Desk'], soon)",
        "expect(page.locator('.absent')).not.toHaveText('x', soon)",
        "expect(page).toHaveURL(/cart/, soon)",
        "page.evaluate(() => backdrop.hidden = false); page.getByText('Buy').first().click(soon)",
        "page.evaluate(() => { document.body.remove(); reportError(new TypeError('no items')) }); page.getByText('Shop').click(soon)",
        "page.on('dialog', () => {})",
        "page.getByRole('button', { label: 'Buy' }).count()",
        "page.locator('h1').isVisibel()",
        "page.keyboard.hold('a', -1)",
    ];
    let site = Site::page(include_str!("pages/shop.html"));
    insta::assert_snapshot!(errors(&site, &statements).join("\n").replace(site.url.as_str(), "/"));
}

#[test]
fn the_cover_that_is_named_is_not_a_header_that_was_scrolled_under() {
    let site = Site::page(
        "<header style='position: fixed; inset: 0 0 auto; height: 80px; z-index: 1'></header>
        <div style='position: relative; margin: 300px 0 2000px'><button>Go</button>
        <i id=veil style='position: absolute; inset: 0'></i></div>",
    );
    let click = "page.getByText('Go').click(soon)";
    assert_eq!(errors(&site, &[click, click]), [r#"click: button "Go" is covered by <i id="veil">"#; 2]);
}

#[test]
fn an_assertion_that_could_not_fail_is_refused_and_a_wrong_value_fails() {
    let statements = [
        "expect(page.locator('.absent')).toBeTruthy()",
        "expect(Promise.resolve(false)).toBeTruthy()",
        "expect(true).toBeVisible()",
        "expect(undefined).not.toContain('x')",
        "expect('12').toBeGreaterThan(1)",
        "expect(NaN).not.toBeLessThan(1)",
        "expect({ a: [1, 2] }).toEqual({ a: [1] })",
        "expect(new Set([1])).toEqual(new Set([2]))",
        "expect(new Set([[1], [2]])).toEqual(new Set([[1], [1]]))",
        "expect('abc').not.toContain(undefined)",
        "expect([]).toEqual({})",
        "expect({ a: { b: 1, c: 2 } }).toEqual(expect.objectContaining({ a: { b: 1 } }))",
        "expect(page.getByRole('listitems')).toHaveCount(0)",
        "expect({ a: { b: 1 } }, 'the total').toHaveProperty('a.b', 2)",
        "expect.poll(() => 1, soon).toBe(2)",
        "await expect.poll(async () => 1, soon).not.toBe(1)",
    ];
    insta::assert_snapshot!(errors(&Site::page(""), &statements).join("\n"));
}

#[test]
fn a_long_text_that_lacks_a_part_is_shown_where_it_comes_nearest() {
    let place = Place::with(&[("index.html", &format!("<main>{} Total: 41 books</main>", "Shelf ".repeat(200)))]);
    let program = "expect(page.locator('main')).toContainText('Total: 42', { timeout: 1 })";
    place.exec(program).exits(1).says("Shelf Total: 41 books");
}

#[test]
fn a_closed_accordion_hides_its_content_but_not_what_escapes_it() {
    let page = "<button onclick=\"panel.style.maxHeight = '9em'\">Open</button>
        <div id=panel style='max-height: 0; overflow: hidden; border: solid'><p>Dana Fox</p></div>
        <div style='height: 0; overflow: hidden'><p style='position: fixed; bottom: 0'>Saved</p></div>";
    let program = "expect(page.getByText('Dana Fox')).toBeHidden();
        expect(page.getByText('Saved')).toBeVisible();
        expect(page.snapshot()).toMatch(/^(?!.*Dana).*Saved/s);
        page.getByRole('button').click();
        expect(page.getByText('Dana Fox')).toBeVisible();
        expect(page.snapshot()).toContain('Dana')";
    Place::with(&[("index.html", page)]).exec(program).exits(0);
}

#[test]
fn an_outside_host_that_does_not_load_is_told_apart_from_a_fault_of_the_app() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    std::thread::spawn(move || server.incoming().for_each(drop));
    let place = Place::with(&[("index.html", &format!("<h1>Shop</h1><img alt=Desk src='http://{address}/desk.png'>"))]);

    place.exec("expect(page.audit()).toEqual([])").exits(0).says(&format!("{address} is outside the app"));
}

#[test]
fn a_minified_style_sheet_is_not_given_as_the_source() {
    let page = "<link rel=stylesheet href=app.css><body><script>document.body.append(document.createElement('input'))</script>";
    let program = "expect(page.audit().map(({ sensor, source }) => source ?? sensor)).toEqual(['unnamed_control'])";
    Place::with(&[("index.html", page), ("app.css", "input{margin:0}body input{top:0}")]).exec(program).exits(0);
}

#[test]
fn a_file_of_the_app_can_be_uploaded() {
    let page = "<input type=file onchange='files[0].text().then((text) => (document.title = text))'>";
    let program = "page.locator('input').setInputFiles('notes.txt'); expect(page).toHaveTitle('Some notes')";
    Place::with(&[("index.html", page), ("notes.txt", "Some notes")]).exec(program).exits(0);
}

#[test]
fn source_leads_to_the_markup_and_its_rules() {
    let place = Place::with(&[
        (
            "index.html",
            "<link rel=stylesheet href=app.css>\n<p>Hi</p>\n<button class=save>Save</button>\n<input class=bare>",
        ),
        ("app.css", "p { margin: 0 }\n.save { color: navy }"),
    ]);
    let program = "const found = page.getByText('Save').source();
        expect(found).toEqual([{ path: 'index.html', line: 3 }, { path: 'app.css', line: 2 }]);
        expect(found[1].node.props.color).toBe('navy');
        expect(page.audit()).toMatchObject([{ sensor: 'unnamed_control', source: 'index.html:4' }]);";
    place.exec(program).exits(0);
}

#[test]
fn a_drag_that_carries_no_data_is_dropped() {
    let page = "<p draggable=true>Card</p><p ondragover='return false' ondrop='this.append(`ned`)'>Bin</p>";
    let program =
        "page.getByText('Card').dragTo(page.getByText('Bin')); expect(page.getByText('Binned')).toBeVisible()";
    run(&Site::page(page), program).exits(0);
}

#[test]
fn a_snapshot_does_not_repeat_a_fields_label() {
    let site = Site::page("<label for=a style=display:block>Nights</label>\n<input id=a type=number value=2>");
    assert_eq!(run(&site, "page.snapshot()").exits(0).stdout.trim(), "spinbutton \"Nights\" = \"2\"");
}

#[test]
fn a_snapshot_leaves_out_what_is_behind_a_modal_dialog() {
    let site = Site::page("<h1>Page</h1><dialog id=d><button>Close</button></dialog><script>d.showModal()</script>");
    assert!(!run(&site, "page.snapshot()").exits(0).says("button \"Close\"").stdout.contains("Page"));
}

#[test]
fn a_long_phone_page_is_pictured_in_columns_at_full_size() {
    let site = Site::page(
        "<!doctype html><body style=margin:0><div style=height:1000px></div><div style='height:1000px;background:red'>",
    );
    let program = "page.setViewportSize({ width: 390, height: 844 }); page.screenshot({ fullPage: true })";
    let shown = run(&site, program).exits(0).stdout;
    let picture =
        image::open(shown.split_once("[screenshot: ").unwrap().1.trim_end_matches([']', '\n'])).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (804, 1000));
    assert!(picture.get_pixel(100, 500)[1] > 240 && picture.get_pixel(700, 500)[1] < 15);
}

#[test]
fn a_mismatch_of_long_values_says_where_they_first_differ() {
    let site = Site::page(&format!("<p>{}end</p>{}", "word ".repeat(200), "<li>Row</li>".repeat(30)));
    let statements = [
        "expect('a'.repeat(900) + 'b').toBe('a'.repeat(900) + 'c')",
        "const rows = (n) => [...Array(99).keys(), { n }]; expect({ rows: rows(1) }).toEqual({ rows: rows(2) })",
        "expect(Array(99).fill(0)).toEqual(Array(98).fill(0))",
        "expect(page.locator('p')).toHaveText('word '.repeat(200) + 'and', soon)",
        "expect(page.locator('li')).toHaveText([...Array(29).fill('Row'), 'Last'], soon)",
        "expect(page.locator('li')).toHaveText(Array(29).fill('Row'), soon)",
    ];
    let errors = errors(&site, &statements);
    let places: Vec<_> = errors.iter().map(|error| error.split("; first difference at ").last().unwrap()).collect();
    let expected = [
        r#"[900]: expected "…aaaaaaaaaaaaaaaaaaaac", received "…aaaaaaaaaaaaaaaaaaaab""#,
        ".rows[99].n: expected 2, received 1",
        "[98]: expected undefined, received 0",
        r#"[1000]: expected "…word word word word and", received "…word word word word end""#,
        r#"[29]: expected "Last", received "Row""#,
        r#"[29]: expected no more, received "Row""#,
    ];
    assert_eq!(places, expected);
}

#[test]
fn what_the_old_page_could_not_reach_during_a_restart_is_not_reported() {
    let page = "<p>Feed</p><script>setInterval(() => fetch('/').catch(() => {}), 20)</script>";
    let manifest = r#"services: { web: { run: "sleep 0.2; exec python3 -m http.server -b 127.0.0.1 $PORT" } }"#;
    let place = Place::with(&[("index.html", page), ("harness-app.yaml", manifest)]);
    let program = "const isRefused = () => page.audit().some(({ message }) => message.includes('REFUSED'));
        page.goto('/');
        app.restart();
        expect(isRefused()).toBe(true);
        page.goto('/');
        expect(isRefused()).toBe(false);";
    let shown = place.exec(program).exits(0).stdout;
    assert!(!shown.contains("REFUSED"), "{shown}");
}

#[test]
fn a_source_is_named_only_on_good_evidence() {
    let jsx = "<div>\n<button className={cn('btn wide')} />\n<Button className='p-1 m-1 red'><Bin /></Button>\n\
               <input className='field' />\n<input className='field' />\n<select className='other' />\n</div>";
    let page = "<body><script>document.body.innerHTML = `<button class='btn wide p-1 m-1 red' style='padding: 9px'></button>\
                <button class='btn wide' style='padding: 9px' id=bare></button><input class=field><select></select>`</script>";
    let program = "expect(page.audit().map(({ source }) => source ?? '')).toEqual(['App.jsx:3', '', '', ''])";
    Place::with(&[("index.html", page), ("App.jsx", jsx)]).exec(program).exits(0);
}

#[test]
fn the_markup_with_the_text_comes_before_components_that_share_its_classes() {
    let library = "<><Tab className={cn('a b c d e f')} /></>;\n".repeat(6);
    let page = "<body><script>document.body.innerHTML = `<button class='a b c d e f'>Add</button>`</script>";
    let program = "expect(page.getByText('Add').source()[0]).toEqual({ path: 'App.jsx', line: 1 })";
    Place::with(&[
        ("index.html", page),
        ("App.jsx", "<Button>{isNew ? 'Add' : 'Save'}</Button>"),
        ("ui.jsx", &library),
    ])
    .exec(program)
    .exits(0);
}

#[test]
fn matches_come_in_document_order_and_locators_combine_within_a_frame() {
    let site = Site::page("<div><div><p>one</p></div><p>two</p></div><iframe srcdoc='<li><b>in</b><li>out'></iframe>");
    let program = "expect(page.locator('div > p:visible')).toHaveText(['one', 'two']);
        const frame = page.frameLocator('iframe');
        expect(frame.locator('li').filter({ has: frame.locator('b') })).toHaveText('in');
        expect(frame.getByText('out').or(frame.locator('b'))).toHaveText(['in', 'out']);
        expect(() => page.locator('p').or(frame.locator('b'))).toThrow('must be in the same frame');
        expect(() => page.locator('text=/(/').count()).toThrow('is not a valid regular expression');";
    run(&site, program).exits(0);
}

#[test]
fn what_is_scrolled_out_of_its_box_is_not_in_the_viewport() {
    let site = Site::page(
        "<div style='height: 30px; overflow: auto'><p style='margin-top: 90px'>Far</p>
        <b style='position: fixed; top: 200px'>Afloat</b></div>",
    );
    let program = "expect(page.getByText('Afloat')).toBeInViewport();
        expect(page.getByText('Far')).not.toBeInViewport();
        page.getByText('Far').scrollIntoViewIfNeeded();
        expect(page.getByText('Far')).toBeInViewport();";
    run(&site, program).exits(0);
}

#[test]
fn an_error_of_an_earlier_document_is_not_given_as_a_cause() {
    let statement =
        "page.evaluate(() => reportError(new Error('old'))); page.reload(); page.getByText('Cart').click(soon)";
    let errors = errors(&Site::page("<p>Shop</p>"), &[statement]);
    assert_eq!(errors, [r#"click: nothing matches getByText("Cart"). The text there: "Shop""#]);
}

#[test]
fn a_path_with_a_star_is_waited_for() {
    let program = "page.evaluate(() => history.pushState(null, '', '/item/3')); page.waitForURL('/item/*')";
    run(&Site::page("<p>Shop</p>"), program).exits(0);
}
