package redshift_test

import "testing"

func expectRoute(t *testing.T, queues, routingGroup, expected string) {
	t.Helper()
	runCase(t, newClass("q", "0s", "1s", routingGroup), queues).ExpectRecords(formatQueue, expected)
}

// awsExampleQueues are those of the worked example in AWS's guide.
const awsExampleQueues = `queue = [
	{ name = "1", user_roles = "test_db_rw", user_groups = "UG_1" }, { name = "2", query_groups = "QG_B" },
	{ name = "3", user_groups = "UG_2", query_groups = "QG_C" }, { name = "default" }]`

func TestRoutingTable(t *testing.T) {
	for _, row := range []struct{ name, routingGroup, expected string }{
		{"a superuser with no label goes to the default queue", `superuser = true`, "default"},
		{"a superuser with the label goes to the superuser queue", `superuser = true, query_group = "superuser"`, "superuser"},
		{"a role routes", `user_roles = "test_db_rw"`, "1"},
		{"a user group routes", `user_groups = "UG_1"`, "1"},
		{"a query group routes", `query_group = "QG_B"`, "2"},
		{"position outranks the kind of condition", `user_groups = "UG_2", query_group = "QG_B"`, "2"},
		{"no match goes to the default queue", `user = "ralph"`, "default"},
	} {
		t.Run(row.name, func(t *testing.T) { expectRoute(t, awsExampleQueues, row.routingGroup, row.expected) })
	}
}

func TestVector01OrdinaryUserWithTheSuperuserLabel(t *testing.T) {
	expectRoute(t, awsExampleQueues, `query_group = "superuser"`, "default")
}

func TestVector02Wildcards(t *testing.T) {
	const queues = `queue = [{ name = "dba", user_groups = ["dba_*", "dba?1", "[a-z]"], user_group_wildcard = true }, { name = "default" }]`
	for group, expected := range map[string]string{"DBA_primary": "dba", "dba21": "dba", "dba12": "default", "x": "default", "[a-z]": "dba"} {
		expectRoute(t, queues, `user_groups = "`+group+`"`, expected)
	}
}

func TestVector03WildcardsOff(t *testing.T) {
	const queues = `queue = [{ name = "dba", user_groups = "dba_*" }, { name = "default" }]`
	expectRoute(t, queues, `user_groups = "dba_admin"`, "default")
	expectRoute(t, queues, `user_groups = "DBA_*"`, "dba")
}
