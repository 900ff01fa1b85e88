select o.id, o.ordered_at, o.amount, c.id as customer_id, c.region
from {{ ref('loaded_orders') }} o join {{ ref('known_customers') }} c on c.id = o.customer_id
