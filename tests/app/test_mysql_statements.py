"""How the MySQL proxy reads SQL."""

import pytest

from faultlab.app.services.mysql.rewriting import renamed
from faultlab.app.services.mysql.statements import classify, split

STATEMENTS = {
    "INSERT LOW_PRIORITY IGNORE INTO `shop`.`Order Lines`(a) VALUES (1)": ("write", "Order Lines"),
    "/* app */ # note\n insert users set a = 1": ("write", "users"),
    "replace into`a`values (1)": ("write", "a"),
    "update ignore users u join b on 1 set a = 'it\\'s'": ("write", "users"),
    "delete u from users u where a = 'from x'": ("write", "users"),
    "with old as (select 1) delete from jobs": ("write", "jobs"),
    "with a as (select ') update x' for update) select replace(b, 1, 2) from a": ("other", ""),
    "set statement max_statement_time = 1 for update a set b = 1": ("write", "a"),
    "select * from users for update": ("other", ""),
    "COMMIT AND CHAIN": ("commit", ""),
    "start transaction read write": ("begin", ""),
    "begin not atomic select 1; end": ("compound", ""),
    "set names utf8, @@session.autocommit=ON": ("autocommit on", ""),
    "set autocommit = 0": ("other", ""),
    "/*!40000 USE `my``shop` */;": ("use", "my`shop"),
    "prepare s from 'set global general_log_file = ?'": ("log file", ""),
    "create table event (id int)": ("define", ""),
}


@pytest.mark.parametrize("sql", STATEMENTS)
def test_classify(sql):
    assert classify(sql) == STATEMENTS[sql]


def test_split():
    assert [*split("select ';\\';', `;`; -- ;\nselect 1--1;;\n")] == ["select ';\\';', `;`", " -- ;\nselect 1--1;;\n"]
    assert [*split("select '\\'; select 2", escapes=False)] == ["select '\\'", " select 2"]
    body = " create definer = current_user() trigger t before insert on a for each row begin do 1; end; do 2"
    assert [*split(f"do 0;{body}")] == ["do 0", body]


def test_only_a_database_is_renamed():
    sql = "select shop.id, 'shop', `shop`.`shop`.id from shop join shop.workshop where a = 'from shop.b'"
    right = "select shop.id, 'shop', `real`.`shop`.id from shop join `real`.workshop where a = 'from shop.b'"
    assert renamed(sql, "shop", "real", True) == right
