"""The main tasks in the explorer, in Firefox and WebKit."""

import pytest
import xgboost
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from support.models import make_customers, select_numeric_columns

import treeviz

pytestmark = pytest.mark.slow
X, Y = make_customers(with_missing=False)
X = select_numeric_columns(X)


def find_element(driver, selector):
    return WebDriverWait(driver, 60, 0.05).until(lambda _: driver.find_element(By.CSS_SELECTOR, selector))


def wait_for_updates(driver):
    driver.execute_async_script("document.querySelector('.treeviz-figure').explorerState.lastUpdate.then(arguments[0])")


def get_node_ids(driver, selector="[data-node]"):
    wait_for_updates(driver)
    script = "return [...document.querySelectorAll(arguments[0])].map(node => Number(node.dataset.node))"
    return driver.execute_script(script, f".treeviz-diagram {selector}")


def click_button(driver, label):
    driver.find_element(By.XPATH, f"//button[. = '{label}']").click()
    wait_for_updates(driver)


def open_url(driver, url):
    driver.set_window_size(1280, 900)
    driver.get("about:blank")
    driver.get(url)
    find_element(driver, "[data-ready]")


def type_sample(driver, sample):
    for control in driver.find_elements(By.CSS_SELECTOR, ".treeviz-form input"):
        control.send_keys(str(sample[control.get_attribute("aria-label")]), Keys.TAB)
    wait_for_updates(driver)


@pytest.mark.parametrize("layout", ["Cards", "Indented"])
def test_select_search_type_and_share(webdriver, tmp_path, layout):
    tree = treeviz.fit(X, Y, max_depth=7)
    treeviz.report(tree, tmp_path / "report.html")
    open_url(webdriver, (tmp_path / "report.html").as_uri())
    click_button(webdriver, layout)
    assert set(tree.topology.ids[:3]) < set(get_node_ids(webdriver))

    webdriver.execute_script("document.querySelector('.treeviz-stage').scrollIntoView()")
    find_element(webdriver, '[data-node="0"] text').click()
    assert get_node_ids(webdriver, '[aria-selected="true"]') == [0]
    assert "Competing splits" in find_element(webdriver, ".treeviz-details").text

    last_id = tree.topology.ids[-1]
    find_element(webdriver, "input[type=search]").send_keys(f"#{last_id}", Keys.ENTER)
    find_element(webdriver, f'[data-node="{last_id}"][aria-selected="true"]')

    type_sample(webdriver, X.iloc[3])
    expected_path = treeviz.explain(tree, X.iloc[3]).path
    assert get_node_ids(webdriver, "[data-path]") == expected_path

    click_button(webdriver, "Dark")
    click_button(webdriver, "Link")
    expected_ids = get_node_ids(webdriver)
    open_url(webdriver, find_element(webdriver, "input[readonly]").get_property("value"))
    assert get_node_ids(webdriver) == expected_ids
    assert get_node_ids(webdriver, "[data-path]") == expected_path
    assert "20, 24, 31" in find_element(webdriver, "body").value_of_css_property("background-color")


def test_ensemble_predicts_a_typed_sample(webdriver, tmp_path):
    model = xgboost.XGBClassifier(n_estimators=5, max_depth=3, n_jobs=1).fit(X, Y)
    treeviz.save(model, tmp_path / "model.html")
    open_url(webdriver, (tmp_path / "model.html").as_uri())
    type_sample(webdriver, X.iloc[3])
    assert f"({model.predict_proba(X[3:4])[0, 1]:.0%}" in find_element(webdriver, ".treeviz-headline").text
